jpdebug: 1
title: Two web containers (helm-operator)
story: |
  Wanted: An operator should keep one web container, and leave proxy alone.

  Happened: The operator's patch adds a second web container.

  Why: Its diff removes web and adds it again, but it never sends a remove.
link: https://github.com/operator-framework/operator-sdk/pull/2777
via: helm-operator-0.16
fixed_in: helm-operator
desired:
  spec:
    containers:
    - {name: web, image: "web:1"}
    nodeSelector: null
doc:
  spec:
    containers:
    - {name: web, image: "web:1", imagePullPolicy: IfNotPresent}
    - {name: proxy, image: "proxy:2", imagePullPolicy: IfNotPresent}
