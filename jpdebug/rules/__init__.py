"""What can be wrong with a patch. Each rule is whole in one file, with its check, fix, explanation and example."""
