"""Learners by name: an entry for each, the built-in entries, and finding one from a spec."""
