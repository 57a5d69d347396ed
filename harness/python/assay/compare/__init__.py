"""Records what a call does, and compares compiled code with eager."""
