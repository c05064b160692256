"""Reviewing predictions, giving verdicts, and keeping a store in order."""
