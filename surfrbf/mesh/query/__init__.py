"""Measures of a mesh, and distances from it."""
