jpdebug: 2
title: 'null, absent and "null"'
doc: {limit: 5}
patch: []
lesson:
  questions:
  - say: A member can hold null, hold the string "null", or not be there. These are three different documents.
    ask: What is /limit after this op?
    patch: [{op: replace, path: /limit, value: null}]
    op: 1
    path: /limit
    choices:
    - {outcome: absent, why: "In a merge patch, null deletes. In a JSON Patch, only remove does."}
    - {value: null, right: true, why: "null is a value like any other, and the member is still there."}
  - say: There is no member called owner.
    ask: What is /owner after this op?
    patch: [{op: test, path: /owner, value: null}]
    op: 1
    path: /owner
    choices:
    - {outcome: absent, why: "The test does not pass. In the RFC, a missing member is not the same as null."}
    - {outcome: fails, right: true, why: "test needs its target to exist. No op can ask whether something is absent."}
  - say: >
      Redpanda's operator keeps its settings as strings, and wants limit to be "null". It has written that to the
      broker, which now holds a real null. Then it compares the two.
    ask: What does it find?
    doc: {limit: null}
    desired: {limit: "null"}
    schema: {limit: {type: integer, nullable: true}}
    via: redpanda-operator-2024
    choices:
    - {outcome: in-sync, why: "They look the same, but a string is never null."}
    - {outcome: drift, right: true, why: "So it writes again, and finds drift again, for ever. See jpdebug demo null-string."}
  exercise:
    task: The patch should leave limit null, and owner gone. Both ops are wrong.
    doc: {limit: 5, owner: ops}
    patch: [{op: replace, path: /limit, value: "null"}, {op: replace, path: /owner, value: null}]
    expect: {limit: null}
    hint: Take the quotes off "null", and use remove for owner.
    solution: [{op: replace, path: /limit, value: null}, {op: remove, path: /owner}]
