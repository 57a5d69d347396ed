"""Shrinks a failing program, and writes it out as a script."""
