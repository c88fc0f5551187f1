"""From an application's trace to what to change, and how much that would save.

`kineto` and `nsight` read a file into a `trace`. `steps` finds its steps, and `plan` turns their
calls into actions, from which `replay` works out a timeline. Each of the `remedies` changes the
plan, and `analysis` compares the replays. All times are in microseconds.
"""
