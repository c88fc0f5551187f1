"""`hipperf doctor`: runs hipPerfDoctor, wherever it is installed."""
