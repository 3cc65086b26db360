"""What is decided once for the whole scan: which side is outside, and whether it is closed."""
