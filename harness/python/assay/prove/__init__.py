"""Proves a graph's kernels safe for all sizes, and confirms a refutation by running the kernel."""
