"""The experts. Each sees the graph one way, and scores examples and candidates alike."""
