"""Files of RDF and OWL: finding, opening, reading and writing them."""
