"""Many builds at once: finding them, building them, and comparing them with a git revision."""
