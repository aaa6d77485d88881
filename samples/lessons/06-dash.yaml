jpdebug: 2
title: "- is the place after the end"
doc: {args: [a, b], labels: {}}
patch: []
lesson:
  questions:
  - say: In an array, - names the free place after the last element, so add there appends.
    ask: What is /args after this op?
    patch: [{op: remove, path: /args/-}]
    op: 1
    path: /args
    choices:
    - {value: [a], why: "- is not the last element. It is the empty place after the last element."}
    - {outcome: fails, right: true, why: "There is never an element at -. Only add, move and copy can use it, to put a value there."}
  - say: This append has a list as its value.
    ask: What is /args after this op?
    patch: [{op: add, path: /args/-, value: [c, d]}]
    op: 1
    path: /args
    choices:
    - {value: [a, b, c, d], why: "One add makes exactly one element. It does not join two lists."}
    - {value: [a, b, [c, d]], right: true, why: "The value becomes one element, whatever it is. Use an op for each item."}
  - say: labels is an object, not an array.
    ask: What is /labels after this op?
    patch: [{op: add, path: /labels/-, value: web}]
    op: 1
    path: /labels
    choices:
    - {value: [web], why: "No op changes an object into an array on the way."}
    - {outcome: fails, why: "There is no error, because an object allows any name, even -."}
    - {value: {"-": web}, right: true, why: "In an object, - is a name like any other."}
  exercise:
    task: This document has no args yet, and the append fails. Repair the patch.
    doc: {name: web}
    patch: [{op: add, path: /args/-, value: tls}]
    expect: {name: web, args: [tls]}
    hint: "- appends to an array, but does not start one. Add /args with the value [tls]."
    solution: [{op: add, path: /args, value: [tls]}]
