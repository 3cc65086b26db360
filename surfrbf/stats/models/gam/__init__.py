"""Generalized additive models, after Wood, Generalized Additive Models, 2nd edition (2017)."""
