"""Ops that break the flags of a command line."""
