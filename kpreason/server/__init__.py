"""HTTP: the SPARQL 1.1 Protocol and the review page. No logic of its own."""
