"""Every use of PyTorch's private API. No other part of assay knows what differs between its versions."""
