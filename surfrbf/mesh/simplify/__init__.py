"""Fewer triangles for the same surface."""
