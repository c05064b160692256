"""`check`: what is wrong with a graph, or looks like a slip."""
