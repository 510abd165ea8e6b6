"""Compile, cache and load kernels. Numba is imported only by the process that compiles."""
