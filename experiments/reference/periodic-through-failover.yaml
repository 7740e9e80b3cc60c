# Fails with --set bugs=unsaved-schedule
version: 1
description: A periodic job goes on firing under a new leader.
target: reference
steps:
  - submit: {kind: periodic, runtime: 1s, as: report}
  - wait: {job: report, state: succeeded}
  - kill: leader
  - assert: {job: report, state: succeeded, at_least: 3, timeout: 12s}
