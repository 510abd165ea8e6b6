"""Teaches Numba our pointers, structs and lanes. Only the compiler process imports this."""
