"""A case: a document, its stages, its settings and its source."""
