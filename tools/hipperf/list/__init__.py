"""`hipperf list`: searches the cases of all programs."""
