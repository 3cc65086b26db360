"""Parts, borders and handles of a mesh."""
