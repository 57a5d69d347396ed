"""Typed values that the other folders share: programs, options, findings and results."""
