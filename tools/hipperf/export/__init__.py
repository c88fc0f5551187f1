"""`hipperf export`: writes one run as CSV, or for a benchmark tracker."""
