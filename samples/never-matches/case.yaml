jpdebug: 1
title: Never in sync (java-operator-sdk)
story: |
  Wanted: An operator should update a Deployment only when it has to.

  Happened: It finds the same two differences after every update, for ever.

  Why: The server drops colour, and a default that it adds counts as drift.
link: https://github.com/operator-framework/java-operator-sdk/pull/2014
via: java-operator-sdk-4.5
ignore: [/spec/replicas]
pruned: [/spec/colour]
desired:
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec:
    replicas: 1
    colour: blue
doc:
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web, generation: 7}
  spec:
    replicas: 3
    revisionHistoryLimit: 10
  status: {readyReplicas: 2}
