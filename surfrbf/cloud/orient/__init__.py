"""Which way each normal points, and whether the scan is closed."""
