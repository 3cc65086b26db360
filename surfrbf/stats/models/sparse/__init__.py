"""Additive models that select their terms."""
