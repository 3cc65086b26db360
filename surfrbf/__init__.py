"""Surfaces from point clouds, with radial basis functions."""
