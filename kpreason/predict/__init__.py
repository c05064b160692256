"""Families from the top down, vetoes, and the graph that is published."""
