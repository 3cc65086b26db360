"""The fitted surface: its file, its meshes, and signed distances from it."""
