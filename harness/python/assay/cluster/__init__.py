"""Carries a run to a Dask cluster and back. runner/cluster.hpp decides what goes where. None of it needs PyTorch."""
