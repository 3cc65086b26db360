"""The implicit function: blocks, their greedy fits, and the blend of them."""
