"""The error messages of other tools, as data for `jpdebug explain`. `table.py` describes the files."""
