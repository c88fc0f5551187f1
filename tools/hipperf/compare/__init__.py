"""`hipperf compare`: says which cases became slower between two sets of results."""
