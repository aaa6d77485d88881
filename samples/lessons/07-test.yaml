jpdebug: 2
title: test guards, and all or nothing
doc: {size: 1, pods: [db, web]}
patch: []
lesson:
  questions:
  - say: test changes nothing. It fails unless the document has exactly its value.
    ask: What is /size after the whole patch?
    patch: [{op: replace, path: /size, value: 2}, {op: test, path: /pods/0, value: web}]
    path: /size
    choices:
    - {value: 2, why: "Op 2 fails, so the change from op 1 is not kept either."}
    - {outcome: fails, right: true, why: "A patch is atomic: if any op fails there is no result, and the document stays as it was."}
  - say: The document has the number 1. This test has the string "1".
    ask: What is /size after the whole patch?
    patch: [{op: test, path: /size, value: "1"}, {op: replace, path: /size, value: 2}]
    path: /size
    choices:
    - {value: 2, why: "test converts nothing. A string never equals a number."}
    - {value: 1, why: "A test cannot skip an op. If it fails, the whole patch fails."}
    - {outcome: fails, right: true, why: "The types differ, so the test fails and so does the whole patch."}
  exercise:
    task: >
      Someone reordered the pods, and the test has just saved db from being removed. Repair the patch to remove web.
    patch: [{op: test, path: /pods/0, value: web}, {op: remove, path: /pods/0}]
    expect: {size: 1, pods: [db]}
    also: [{name: the old order, doc: {size: 1, pods: [web, db]}, fails: true}]
    hint: web is at index 1 now. Change both paths, so that the test still protects the remove.
    solution: [{op: test, path: /pods/1, value: web}, {op: remove, path: /pods/1}]
