"""Marching cubes on an adaptive octree, and the trimming and polishing of its triangles."""
