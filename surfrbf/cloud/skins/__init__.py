"""Clouds that are no sheet at any scale get a skin: new points with normals, which are fitted in their place."""
