version: 1
description: HTCondor runs a mixed workload on both schedds through a restart of the negotiator.
tags: [smoke]
target: htcondor
# No holds: a release during an eviction is a known bug with an experiment of its own.
workload: {ops: {cancel: 5%, fail: 5%}}
steps:
  - wait: {state: running, at_least: 2}
  - restart: negotiator
  - sleep: 5s
