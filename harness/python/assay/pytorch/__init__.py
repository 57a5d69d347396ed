"""Every use of PyTorch's private API. Each patch goes through `patches.Patches`, so it can be undone."""
