version: 1
description: >-
  The clean-up of a removed application hits a new one with the same id and takes its queue away,
  and the scheduler panics on it.
tags: [known-bug]
target: yunikorn
workload: {rate: 0/s}
steps:
  - do: reuse-ids
  - wait: {log: "^panic: ", timeout: 20s}
expect: {fail: [crash]}
