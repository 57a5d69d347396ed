"""The messages between the assay command and its Python processes. harness/protocol is the other side."""
