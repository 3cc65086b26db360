"""Signed distances from a fitted surface, at any position."""
