"""Runs, compares and plots the results of the hipperf benchmarks."""

__version__ = "0.1.0"
