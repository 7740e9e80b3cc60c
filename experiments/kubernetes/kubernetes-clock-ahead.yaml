version: 1
description: A Job waits out the lead of a controller manager's clock, though that manager is dead.
tags: [known-bug]
target: kubernetes
workload: {rate: 0/s}
steps:
  - clock: {nodes: {leader: managers}, offset: +40s, as: fast}
  - submit: {runtime: 6s, as: late}
  - wait: {job: late, state: running}
  - kill: fast
  - wait: {leader: changed, nodes: managers}
  - assert: {job: late, state: succeeded, timeout: 20s}
expect: {fail: [assert]}
