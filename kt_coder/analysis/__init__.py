"""Measuring redundancy, identifying sources, and reporting on both."""
