"""What every layer shares: array types, options, clouds and meshes."""
