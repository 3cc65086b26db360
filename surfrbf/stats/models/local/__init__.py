"""Models that average the training rows near a new row."""
