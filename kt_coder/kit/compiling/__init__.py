"""The compiler's side of the kit. These modules alter Numba, so only its process imports them."""
