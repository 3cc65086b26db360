"""From the implicit function to triangles."""
