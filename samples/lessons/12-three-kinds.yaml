jpdebug: 2
title: Three kinds of patch, one intention
doc: {apiVersion: v1, kind: ServiceAccount, secrets: [{name: old}]}
patch: []
lesson:
  questions:
  - say: You want to add the secret named new, and keep the one named old. A JSON Patch says what to do, and where.
    ask: What is /secrets after this JSON Patch?
    patch: [{op: add, path: /secrets/-, value: {name: new}}]
    path: /secrets
    choices:
    - {value: [{name: new}], why: "That would be an add at /secrets itself."}
    - {value: [{name: old}, {name: new}], right: true, why: "- is the place after the last item."}
  - say: A merge patch looks like the document. This one is sent with --type merge.
    ask: What is /secrets after it?
    type: merge
    patch: {secrets: [{name: new}]}
    path: /secrets
    choices:
    - {value: [{name: old}, {name: new}], why: "Objects merge, but lists never do."}
    - {value: [{name: new}], right: true, why: "A merge patch replaces a list whole, so old is lost."}
  - say: Now the same text is a strategic merge patch, which is kubectl's default. This list merges by name.
    ask: What is /secrets after it?
    type: strategic
    patch: {secrets: [{name: new}]}
    path: /secrets
    choices:
    - {value: [{name: new}], why: "That happens only to a list with no merge key, such as args."}
    - {value: [{name: old}, {name: new}], why: "Both stay, but not in this order."}
    - {value: [{name: new}, {name: old}], right: true, why: "The new item lands first, and shifts the rest."}
  exercise:
    task: This patch is sent with --type merge. Make it keep the secret old, and put new after it.
    type: merge
    patch: {secrets: [{name: new}]}
    expect: {apiVersion: v1, kind: ServiceAccount, secrets: [{name: old}, {name: new}]}
    hint: The list is replaced whole, so write out every item that should stay.
    solution: {secrets: [{name: old}, {name: new}]}
