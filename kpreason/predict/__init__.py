"""From questions to confidences; vetoes; and the graph that is published."""
