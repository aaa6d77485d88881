"""A replace that destroys a named element."""
