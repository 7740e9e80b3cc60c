version: 1
description: A backup that has led more than once can hang as it hands the lead back. Fixed in Slurm 23.02.3.
tags: [known-bug]
target: slurm
# The hang needs a new thread to get the id of an old one, which takes a few takeovers.
steps:
  - repeat:
      times: 8
      steps:
        - {do: {operation: takeover, optional: true}}
        - sleep: 2s
        - start
        - sleep: 6s
waivers: ../../targets/slurm/waivers.yaml
expect:
  fail: [unresponsive]
  tries: 6
