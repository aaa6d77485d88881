jpdebug: 2
title: Insert or replace
doc: {args: [a, b], env: {x: 1}}
patch: []
lesson:
  questions:
  - say: What add does depends on whether its path ends in an array or in an object. First, an array.
    ask: What is /args after this op?
    patch: [{op: add, path: /args/0, value: z}]
    op: 1
    path: /args
    choices:
    - {value: [z, b], why: "replace would do that. add never overwrites an element."}
    - {value: [z, a, b], right: true, why: "At an index, add inserts, and everything from there on moves up by one."}
    - {value: [a, z, b], why: "The index is where the new element ends up, not the element that it follows."}
  - say: Now the path ends at an object's member, and that member exists.
    ask: What is /env after this op?
    patch: [{op: add, path: /env, value: {z: 2}}]
    op: 1
    path: /env
    choices:
    - {value: {x: 1, z: 2}, why: "No op merges two objects. This mistake wipes many labels and annotations."}
    - {outcome: fails, why: "add does not fail when the member already exists."}
    - {value: {z: 2}, right: true, why: "On a member, add overwrites the whole value. To keep x, add /env/z."}
  exercise:
    task: The patch should change the first argument, and add z to env. Both ops are wrong.
    patch: [{op: add, path: /args/0, value: c}, {op: add, path: /env, value: {z: 2}}]
    expect: {args: [c, b], env: {x: 1, z: 2}}
    hint: To overwrite an element, use replace. To add a member, end the path with its name.
    solution: [{op: replace, path: /args/0, value: c}, {op: add, path: /env/z, value: 2}]
