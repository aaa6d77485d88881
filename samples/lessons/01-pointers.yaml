jpdebug: 2
title: Pointers and escapes
doc: {pods: [web, db], a/b: 1}
patch: []
lesson:
  questions:
  - say: >
      A JSON Patch is a list of ops, each a small edit. An op's path is a pointer. It has a slash before each name
      or index.
    ask: What is /pods after this op?
    patch: [{op: replace, path: /pods/1, value: cache}]
    op: 1
    path: /pods
    choices:
    - {value: [cache, db], why: "Indexes start at 0, not at 1, so web is /pods/0."}
    - {value: [web, cache], right: true, why: "/pods leads to the array and /1 to its second element, since indexes start at 0."}
    - {outcome: fails, why: "A number in a pointer is fine: in an array, it is an index."}
  - say: This document has a member whose name, a/b, has a slash in it. So do most Kubernetes labels.
    ask: What is the member a/b after this op?
    patch: [{op: replace, path: /a/b, value: 2}]
    op: 1
    path: /a~1b
    choices:
    - {value: 2, why: "Every slash in a pointer goes one level down, even if a name has a slash in it."}
    - {value: 1, why: "An op that cannot find its place is not skipped. It fails, and so does the patch."}
    - {outcome: fails, right: true, why: "/a/b means b inside a, and there is no a. In a name, / is written ~1 and ~ is written ~0."}
  exercise:
    task: Repair the patch so that it sets the label.
    doc: {labels: {k8s.io/app: web}}
    patch: [{op: replace, path: /labels/k8s.io/app, value: shop}]
    expect: {labels: {k8s.io/app: shop}}
    hint: k8s.io/app is one name, so its slash must be written ~1.
    solution: [{op: replace, path: /labels/k8s.io~1app, value: shop}]
