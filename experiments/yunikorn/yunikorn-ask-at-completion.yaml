version: 1
description: >-
  An ask that comes just as its application completes finds the queue taken away, and the
  scheduler panics on it.
tags: [known-bug]
target: yunikorn
params: {completing: 1ms}   # so that each ask meets the end of the timer
workload: {rate: 0/s}
steps:
  - do: churn-briefly
  - wait: {log: "^panic: ", timeout: 20s}
checks:
  log: {forbid: [AddAllocationAsk]}   # tells this panic from yunikorn-user-tracker's
  allocation-leak: false              # yunikorn-removed-while-allocating's bug
expect: {fail: [crash, log], tries: 5}
