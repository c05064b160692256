"""Learning on matrices. Nothing here knows of RDF."""
