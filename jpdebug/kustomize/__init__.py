"""A kustomize build as one timeline for each object. The real kustomize does the work, and probes watch it."""
