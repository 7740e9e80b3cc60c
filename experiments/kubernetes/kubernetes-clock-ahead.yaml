version: 1
description: A Job waits out the lead of a controller manager's clock, though that manager is dead.
tags: [known-bug]
target: kubernetes
workload: {rate: 0/s}
steps:
  # The new leader starts about 9 s into the Job, and retries about 15, 30 and 60 s after that.
  # This offset ends between the first two, so that the outcome does not hang on a second.
  - clock: {nodes: {leader: managers}, offset: +30s, as: fast}
  - submit: {runtime: 6s, as: late}
  - wait: {job: late, state: running}
  - kill: fast
  - wait: {leader: changed, nodes: managers}
  - assert: {job: late, state: succeeded, timeout: 20s}
expect: {fail: [assert]}
