jpdebug: 2
title: move is a remove and then an add
doc: {env: [A, B, C, D]}
patch: [{op: move, from: /env/1, path: /env/2}]
lesson:
  questions:
  - say: A move happens in two halves. First it removes the value at "from".
    ask: What is /env halfway, after the remove?
    op: 1
    half: true
    path: /env
    choices:
    - {value: [A, null, C, D], why: "An array never has a hole. The later elements close up at once."}
    - {value: [A, C, D], right: true, why: "B has been removed, and C and D have already shifted down."}
  - say: Then it adds the value at "path", in the array as it is by then.
    ask: What is /env after the whole move?
    op: 1
    path: /env
    choices:
    - {value: [A, B, C, D], why: "The index is counted after the remove. By then, index 2 is D, not C."}
    - {value: [A, C, B], why: "That overwrites D. Kubernetes 1.11 really did this, but an add inserts."}
    - {value: [A, C, B, D], right: true, why: "B is inserted at index 2 of [A, C, D]. So path is where the element ends up."}
  exercise:
    task: Repair the move so that A ends up last.
    patch: [{op: move, from: /env/0, path: /env/4}]
    expect: {env: [B, C, D, A]}
    require: [move]
    max_ops: 1
    hint: Once A is removed, there are three elements, so the place after them is index 3.
    solution: [{op: move, from: /env/0, path: /env/3}]
