"""Simulated scans of many kinds, and the judging of their meshes."""
