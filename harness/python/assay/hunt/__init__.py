"""The Python side of `assay fuzz` and `assay reduce`. harness/hunt steers, through `requests`."""
