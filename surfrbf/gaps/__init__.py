"""Membranes across the gaps in a scan, as further samples for the fit."""
