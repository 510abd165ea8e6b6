"""Coding with the help of sample bytes that writer and reader both have."""
