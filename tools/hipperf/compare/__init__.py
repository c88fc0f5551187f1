"""`hipperf compare`: says which cases became slower between two sets of results.

evidence.py sorts the rows into cases and processes. judging.py tests their times, failures, groups
and metrics, and holds the chance of even one false regression to 5% for them all. subjects.py
derives the exit code from that, and document.py the output.

A shift that many cases share is not subtracted, because real regressions shift many cases too. A
loss in at most an eighth of the processes is trimmed away, and one in only the slow samples of a
process shows only in the metric p99.
"""
