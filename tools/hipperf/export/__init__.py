"""`hipperf export`: gives a benchmark tracker one figure for each case."""
