version: 1
description: >-
  StopAll lets the RM proxy quit with events still queued. The goroutine that waits for a reply
  to one of them stays parked in notifyRMNewAllocation.
tags: [known-bug]
target: yunikorn
workload: {rate: 0/s}
steps:
  - do: hold-callback
  - submit: {runtime: 1s}
  - wait: {log: holding the allocation callback}
  # Before each queued event the proxy tosses a coin on whether to quit, so queue many.
  - submit: {count: 20, runtime: 1s}
  - do: submit-placed
  - wait: {state: running, at_least: 2}
  - do: restart-services
checks:
  vanished-task: false                # yunikorn-quiet-restart's bug
expect: {fail: [leak]}
