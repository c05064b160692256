"""The kinds of store, behind `Backend`: in memory, in a folder, behind an endpoint."""
