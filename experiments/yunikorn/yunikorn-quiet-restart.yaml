version: 1
description: One in-process restart of an idle core leaks nothing, but loses the event publisher.
tags: [known-bug]
target: yunikorn
workload: {rate: 0/s}
steps:
  - do: restart-services
checks: {leak: true}
expect: {fail: [vanished-task]}
