"""The elements of lists: which one is this, where did it go, and how is it guarded."""
