"""Deduction: a semi-naive rule engine over integer facts, and the bridge to OWL 2 DL reasoners."""
