"""The forms in which people hold documents and patches. `table.py` lists them, and each has a file."""
