"""Finds the steps and drifts in a folder of nightly result files.

1. A night's value is the geometric mean of its rounds' 10th percentiles. A wild round counts as at
   most twice the median.
2. The median of all cases is the night's common level. It is searched as a series of its own, and
   is taken out of the others. Each program and each value of an axis is a series too (series.py).
3. Bad nights are pulled towards a running median. Stepwise regression then describes each series
   as steps and drifts (segmentation.py). Small steps that add up are tested as one drift.
4. A step must pass a Mann-Whitney test, because many cases switch between two speeds, and a drift a
   t-test. Both are corrected for the number of series and nights (events.py), and assume that
   unchanged nights are independent.
5. Changes that fit the same night are joined into one finding (changes.py).
6. judging.py gives the verdict, from the findings and from what each case shows (cases.py).
"""
