"""`hipperf ab`: measures two builds or environments in turns. It uses `run` and `compare`."""
