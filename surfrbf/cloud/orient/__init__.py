"""The evidence for the sides of normals, and the merging of clusters that agree."""
