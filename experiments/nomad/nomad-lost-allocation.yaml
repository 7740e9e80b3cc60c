version: 1
description: The replacement of a lost allocation forgets that the job was rescheduled before.
tags: [known-bug]
target: nomad
workload: {rate: 0/s}
steps:
  - submit: {runtime: 5s, fail: true, as: victim}
  - wait: {job: victim, retries: 1, state: running}
  - kill: {nodes: {running: victim}, as: host}
  - wait: {worker: down, nodes: host}
  - wait: {job: victim, state: running}
  - start: host
waivers:
  - check: lineage
    match: "*"
    at_most: 1
    reason: >-
      Intended. Losing its node is not an allocation's fault, so Nomad treats the replacement as a
      new placement, which has no reschedule tracker.
    ticket: https://github.com/hashicorp/nomad/pull/24929
expect: {fail: [lineage]}
