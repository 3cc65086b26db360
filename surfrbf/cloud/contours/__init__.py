"""Stacked contours: recognizing them, and adding points between their slices."""
