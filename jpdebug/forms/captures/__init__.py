"""Captures: logs of the messages that kept a state in sync."""
