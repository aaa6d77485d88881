"""Why a value is there, is missing, or is not what was set. `ask.py` is the way in."""
