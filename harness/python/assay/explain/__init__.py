"""Finds the stage, the kernel and the user's line behind a failure. See docs/explain.md."""
