"""Finds the benchmark programs, and starts and ends processes, with only the standard library."""
