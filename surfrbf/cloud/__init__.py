"""From raw points to oriented samples: cleaning, spacing, noise and normals."""
