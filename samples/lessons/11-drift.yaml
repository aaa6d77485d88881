jpdebug: 2
title: When a diff decides "in sync"
doc: {spec: {size: 1, dns: auto}}
patch: []
lesson:
  questions:
  - say: >
      java-operator-sdk diffs the object that it wants against the cluster's. That gives this op. It
      ignores adds, because they are defaults that the server filled in.
    ask: What does it find?
    desired: {spec: {size: 1}}
    via: java-operator-sdk-4.5
    choices:
    - {outcome: in-sync, right: true, why: "The only op is an add. That is a server default, so it is ignored."}
    - {outcome: drift, why: "The objects differ, but the operator allows extra fields in the cluster's object."}
  - say: >
      The objects are the same as before, but now the operator has an ignore list, with /spec/size on it. It then
      ignores only the paths on that list.
    ask: What does it find?
    desired: {spec: {size: 1}}
    ignore: [/spec/size]
    via: java-operator-sdk-4.5
    choices:
    - {outcome: in-sync, why: "Once you ignore any field, the server's defaults count as drift."}
    - {outcome: drift, right: true, why: "dns is not on the list, so a harmless default is now a mismatch, on every check."}
  - say: There is no ignore list this time. The operator wants a field, tint, that the server does not know and silently drops.
    ask: What does it find after writing it?
    doc: {spec: {size: 1}}
    desired: {spec: {size: 1, tint: red}}
    pruned: [/spec/tint]
    via: java-operator-sdk-4.5
    choices:
    - {outcome: in-sync, why: "The write succeeded, but that does not mean that the field was kept."}
    - {outcome: drift, right: true, why: "The diff has a remove, which is never ignored. So the operator writes again and again."}
  exercise:
    task: Change the desired object so that it can match. Remove the field that the server drops, and nothing else.
    doc: {spec: {size: 1, tint: red}}
    patch: [{op: replace, path: /spec/tint, value: null}]
    expect: {spec: {size: 1}}
    hint: A server drops null fields too, so null would never match either. Use remove.
    solution: [{op: remove, path: /spec/tint}]
