"""Arrays, sparse matrices, threads and memory. Nothing here knows of RDF."""
