# Fails with --set bugs=dropped-tracker
version: 1
description: A rescheduled job must keep its history when its machine goes down.
tags: [ci]
target: reference
steps:
  - submit: {runtime: 3s, fail: true, as: victim}
  - wait: {job: victim, retries: 1}
  - wait: {job: victim, state: running}
  - kill: {nodes: {running: victim}, for: 3s}
