"""Who builds and calls the kernels: Inductor itself, assay's batches, or the kernel runner."""
