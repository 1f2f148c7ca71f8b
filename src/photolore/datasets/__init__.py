"""Readers of the files that users and researchers bring."""
