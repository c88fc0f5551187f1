"""Runs the benchmark programs in fresh processes and puts their result files together."""
