"""Where RDF enters and leaves: files, Oxigraph stores and SPARQL endpoints."""
