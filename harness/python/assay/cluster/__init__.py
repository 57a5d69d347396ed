"""Carries a run to a Dask cluster and back. None of it needs PyTorch."""
