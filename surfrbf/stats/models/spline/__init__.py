"""Splines of one variable."""
