title: A whole kustomize build
story: |
  Wanted: The prod overlay should give --tls to the storefront container.

  Happened: The log-shipper container gets --tls instead.

  Why: prod patches containers/0, but a component put log-shipper first.
build: prod
select: Deployment/shop
