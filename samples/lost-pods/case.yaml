jpdebug: 1
title: The lost pod (addon-operator)
story: |
  Wanted: A hook should add pod-a and pod-b to a list, and remove old-1.

  Happened: Every op succeeds, but pod-a is lost and old-1 is still there.

  Why: The operator rewrites the ops to store them, which breaks ops 1 and 3.
link: https://github.com/flant/addon-operator/issues/151
via: addon-operator-2020
fixed_in: addon-operator
doc:
  podMonitor:
    pods: [old-1, old-2]
patch:
- {batch: 1, op: add, path: /podMonitor/pods/-, value: pod-a}
- {batch: 2, op: add, path: /podMonitor/pods/-, value: pod-b}
- {batch: 3, op: remove, path: /podMonitor/pods/0}
