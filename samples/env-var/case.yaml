jpdebug: 1
title: The wrong env var gets deleted
story: |
  Wanted: An overlay should remove DEBUG (index 1) and LEGACY_AUTH (index 3).

  Happened: It removes DEBUG and DB_PASSWORD, and reports no error.

  Why: Removing DEBUG moved the rest up, so DB_PASSWORD was then at index 3.
doc:
  apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: shop
    labels: {app: shop}
  spec:
    replicas: 1
    template:
      spec:
        containers:
        - name: app
          image: shop:1.0
          args: [--port=8080]
          env:
          - {name: LOG_LEVEL, value: info}
          - {name: DEBUG, value: "true"}
          - {name: DB_HOST, value: db}
          - {name: LEGACY_AUTH, value: "on"}
          - {name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: db, key: password}}}
          - {name: CACHE_URL, value: "redis://cache"}
          - {name: FEATURE_X, value: "off"}
          ports:
          - containerPort: 8080
patch:
- op: replace
  path: /spec/replicas
  value: 3
- op: replace
  path: /spec/template/spec/containers/0/image
  value: shop:1.4
# drop DEBUG
- op: remove
  path: /spec/template/spec/containers/0/env/1
- op: add
  path: /spec/template/spec/containers/0/args/-
  value: --tls
- op: add
  path: /spec/template/spec/containers/0/env/-
  value: {name: REGION, value: eu}
# drop LEGACY_AUTH
- op: remove
  path: /spec/template/spec/containers/0/env/3
- op: add
  path: /metadata/labels/tier
  value: front
- op: add
  path: /spec/minReadySeconds
  value: 10
