"""Coordinate systems: reading them, comparing them, and refusing degrees."""
