version: 1
description: An application that is removed just as it gets a slot leaves that slot taken for good.
tags: [known-bug]
target: yunikorn
workload: {rate: 0/s}
steps:
  - do: churn-briefly
  - sleep: 12s
# The same load can meet yunikorn-user-tracker's panic first.
expect: {fail: [allocation-leak], may_fail: [crash], tries: 10}
