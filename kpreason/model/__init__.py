"""Terms, facts, vocabulary, settings and errors: what every other layer speaks in."""
