"""The stages of a run on a store, and what they report."""
