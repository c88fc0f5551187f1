"""The self-test of a whole build. It needs only the standard library, so a checkout can run it."""
