version: 1
description: >-
  The leak of yunikorn-stop-leak as the race that it is in the field: a busy core and a 5 ms
  callback.
tags: [known-bug, race]
target: yunikorn
params: {callback: 5ms, churn_rate: 500, churn_for: 1m}
workload: {rate: 0/s}
steps:
  - do: slow-callback
  - do: churn
  - sleep: 1s
  - do: restart-services
checks:
  vanished-task: false                # yunikorn-quiet-restart's bug
expect: {fail: [leak], tries: 35}
