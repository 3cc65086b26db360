"""Scans that do not fit in memory: the same stages, tile by tile, on arrays in files."""
