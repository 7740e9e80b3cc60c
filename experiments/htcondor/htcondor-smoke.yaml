version: 1
description: HTCondor runs a mixed workload on both schedds through a restart of the negotiator.
tags: [smoke]
target: htcondor
steps:
  - wait: {state: running, at_least: 2}
  - restart: negotiator
  - sleep: 5s
