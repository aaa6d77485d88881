"""Changing a patch: repairs, guards, ops written by pointing, and who else uses the file."""
