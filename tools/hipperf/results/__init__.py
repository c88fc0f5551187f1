"""The model of a result file, and how files are found, read, upgraded and narrowed."""
