"""Cross-validation of whole runs, its measures and its pictures."""
