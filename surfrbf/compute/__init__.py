"""How work is run: compiled kernels, threads, executors, array stores and the memory budget."""
