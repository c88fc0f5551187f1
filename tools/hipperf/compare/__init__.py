"""`hipperf compare`: says which cases became slower between two sets of results.

The unit of evidence is a process, because the samples of one process share its conditions.

Whole rounds (statistics.py): each process gives the 10th percentile of its samples, since a
disturbance can only add time. Welch's one-sided t-test on the trimmed logarithms asks whether the
change exceeds the minimum effect, with Holm's correction across the cases. A rank test would be
too weak: with 8 rounds a side, its smallest p-value is 1/12870. A case is `same` if its whole 90%
interval lies within the minimum effect. So a loss close to that effect stays `too noisy`.

Pairs of processes, from `hipperf ab`: ratios.py estimates the change, and sequential.py allows for
the repeated looks at a case that gets further rounds.

The chance of even one false regression is held to 5% for the whole comparison. verdicts.py divides
it among times, failures, groups and metrics. A shift that many cases share is not subtracted,
because real regressions shift many cases too. A loss in at most an eighth of the processes is
trimmed away, and one in only the slow samples of a process shows only in the metric p99.
"""
