"""What each test depends on, and what an edit has changed. It imports no PyTorch, since it records that import."""
