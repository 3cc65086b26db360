"""The implicit function: a partition of unity over blocks, each with a greedy RBF fit."""
