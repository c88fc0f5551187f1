"""`hipperf ab`: measures two builds or environments in turns. It uses `run` and `compare`.

A machine's speed drifts, so two processes that run one after the other often differ by 10%. Both
sides of a program are therefore kept alive, and take turns in slices of under a millisecond
(src/measure/partner.h). Every case gets a few rounds, and the undecided ones get more (rounds.py).

Some cases cannot take turns, and are measured one side after the other. `alone` gives the reason:
`cold` (a first use), `threads` (the case starts its own), `size` (both sides did not fit in
memory), `program` (one side's program cannot take turns) or `unmatched` (the other lacks the case).

In a cold case, the process that had to be woken can take several times as long as the one that was
running already. That cancels out, because each side starts first in half of a case's rounds.
"""
