jpdebug: 2
title: An overlay whose base changes
story: One team keeps the base. Yours keeps an overlay, which patches it on every build.
doc: {containers: [{name: app}]}
patch: [{op: add, path: /containers/0/tls, value: true}]
engine: kustomize
lesson:
  questions:
  - say: This is the base on the day that you write the overlay.
    ask: Which container gets tls?
    op: 1
    path: /containers
    choices:
    - {text: "app", value: [{name: app, tls: true}], right: true, why: "app is at index 0, for now. The op itself never names it."}
    - {text: "None: the build fails", outcome: fails, why: "add makes the last part of its path, so tls need not exist."}
  - say: Months later the base puts a proxy first. Nobody touches the overlay.
    ask: Which container gets tls now?
    doc: {containers: [{name: proxy}, {name: app}]}
    op: 1
    path: /containers
    choices:
    - {text: "app, as before", value: [{name: proxy}, {name: app, tls: true}], why: "A patch remembers nothing. It has only the index."}
    - {text: "proxy", value: [{name: proxy, tls: true}, {name: app}], right: true, why: "Index 0 is proxy now, and the build still succeeds. jpdebug check --since REV finds such ops."}
    - {text: "None: the build fails", outcome: fails, why: "Index 0 still exists, so nothing looks wrong to kustomize."}
  - say: Suppose that the overlay had begun with a test of the name.
    ask: What happens on the new base?
    doc: {containers: [{name: proxy}, {name: app}]}
    patch: [{op: test, path: /containers/0/name, value: app}, {op: add, path: /containers/0/tls, value: true}]
    path: /containers
    choices:
    - {text: "The add goes to app, at index 1", value: [{name: proxy}, {name: app, tls: true}], why: "test does not search. It looks at one place."}
    - {text: "The add is left out, and the build goes on", value: [{name: proxy}, {name: app}], why: "A test cannot skip an op. It fails the whole patch."}
    - {text: "The build fails", outcome: fails, right: true, why: "So you find out on the day that the base changes, before it reaches production."}
  exercise:
    task: Give tls to app on today's base, and make the build fail if app moves again.
    doc: {containers: [{name: proxy}, {name: app}]}
    expect: {containers: [{name: proxy}, {name: app, tls: true}]}
    also:
    - {name: app has moved, doc: {containers: [{name: proxy}, {name: log}, {name: app}]}, fails: true}
    - name: app has a port
      doc: {containers: [{name: proxy}, {name: app, port: 80}]}
      expect: {containers: [{name: proxy}, {name: app, port: 80, tls: true}]}
    hint: Test only /containers/1/name, and then add at index 1.
    solution: [{op: test, path: /containers/1/name, value: app}, {op: add, path: /containers/1/tls, value: true}]
