jpdebug: 1
title: A move overwrites (Kubernetes 1.11)
story: |
  Wanted: Op 1 should swap B and C in the list [A, B, C, D].

  Happened: D is lost. Op 2 loses an item too, so op 3 finds no index 20.

  Why: In Kubernetes 1.11, a move overwrites an item. It should insert.
link: https://github.com/openshift/origin/issues/23206
engine: kubernetes-1.11
fixed_in: kubernetes
doc:
  containers:
  - name: small
    env: [{name: A}, {name: B}, {name: C}, {name: D}]
  - name: large
    env:
    - {name: V0}
    - {name: V1}
    - {name: V2}
    - {name: V3}
    - {name: V4}
    - {name: V5}
    - {name: V6}
    - {name: V7}
    - {name: V8}
    - {name: V9}
    - {name: V10}
    - {name: V11}
    - {name: V12}
    - {name: V13}
    - {name: V14}
    - {name: V15}
    - {name: V16}
    - {name: V17}
    - {name: V18}
    - {name: V19}
patch:
- {op: move, from: /containers/0/env/1, path: /containers/0/env/2}
- {op: move, from: /containers/1/env/2, path: /containers/1/env/1}
- {op: add, path: /containers/1/env/20, value: {name: NEW}}
