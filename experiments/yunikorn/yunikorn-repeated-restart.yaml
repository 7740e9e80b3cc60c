version: 1
description: Each in-process restart after the first leaks the event system's handler, with no race.
tags: [known-bug]
target: yunikorn
workload: {rate: 0/s}
steps:
  - repeat: {times: 3, steps: [{do: restart-services}, settle]}
checks:
  vanished-task: false                # yunikorn-quiet-restart's bug
expect: {fail: [leak]}
