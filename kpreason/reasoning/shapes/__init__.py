"""SHACL shapes among a graph's triples, and the guesses that would break them."""
