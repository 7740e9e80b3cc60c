version: 1
description: Heavy load, a replaced worker and a pause leave no job stuck and no goroutine behind.
tags: [smoke]
target: yunikorn
steps:
  - do: churn
  - wait: {state: running, at_least: 3}
  - do: replace-worker
  - sleep: 3s   # a pause in the churn can meet the bug of yunikorn-ask-at-completion
  - pause: {nodes: core, for: 1s}
  - sleep: 2s
checks: {leak: true}
