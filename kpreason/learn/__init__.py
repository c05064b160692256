"""From matrices to probabilities. Nothing here knows RDF."""
