"""Queries and updates, over one dataset whatever the kind of store."""
