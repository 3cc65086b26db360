"""Spatial indexes and queries, shared by the stages."""
