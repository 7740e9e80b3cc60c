version: 1
description: The scheduler panics if a user's last application ends while it looks at the user's next one.
tags: [known-bug]
target: yunikorn
workload: {rate: 0/s}
steps:
  - do: churn-briefly
  - sleep: 12s
checks:
  log: {forbid: [ensureGroupTrackerForApp]}   # tells this panic from the others
  allocation-leak: false                      # yunikorn-removed-while-allocating's bug
expect: {fail: [crash, log], tries: 20}
