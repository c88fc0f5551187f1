"""Reads and writes the bytes of files. It needs only the standard library."""
