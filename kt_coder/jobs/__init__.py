"""Threads, executors and memory limits."""
