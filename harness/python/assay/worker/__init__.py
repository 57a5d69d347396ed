"""Answers the assay command, in the fork server and in its workers."""
