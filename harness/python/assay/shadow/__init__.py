"""Checks the compiled calls inside a user's program. See docs/programs.md."""
