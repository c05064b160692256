"""Keeping the derived graphs current while files and the store change."""
