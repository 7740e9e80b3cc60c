version: 1
description: Every local fault in one short run, the same for each mutant.
target: reference
params: {slots: "7"}
workload: {rate: 5/s, runtime: 500ms..2s, ops: {cancel: 25%, hold: 15%, fail: 15%}}
steps:
  # The scheduler dies first, so that what goes wrong in its last life is there at both settles.
  - sleep: 1s
  - kill: {nodes: scheduler, for: 200ms}
  - sleep: 700ms
  - signal: {nodes: scheduler, name: INT}
  - start: scheduler
  - sleep: 400ms
  - stop: {nodes: scheduler, for: 100ms}
  - sleep: 400ms
  - signal: {nodes: leader, name: TERM, as: signalled}
  - restart: scheduler
  - wait: {leader: present}
  - start: signalled
  - sleep: 1s
  # A failover that touches no job, and a leader that wakes to find itself deposed.
  - kill: {nodes: leader, as: killed}
  - wait: {leader: changed}
  - start: killed
  - sleep: 700ms
  - pause: {nodes: leader, as: deposed}
  - wait: {leader: changed}
  - resume: deposed
  - do: restart-services
  - sleep: 500ms
  # One cut shorter than the 2 s timeout, and one longer, with jobs that outlast it.
  - partition: {nodes: leader, from: scheduler, mode: reset, for: 800ms}
  - submit: {runtime: 3500ms}
  - submit: {runtime: 700ms, fail: true}
  - sleep: 1200ms
  - partition: {nodes: scheduler, from: controllers, for: 2600ms}
  # Longer than most graces, since the next failover could repair what the cut broke, and
  # a cancelled job that runs on is excused by each new fault.
  - submit: {runtime: 9s, as: doomed}
  - wait: {job: doomed, state: running}
  - do: {operation: cancel, job: doomed}
  - sleep: 4500ms
  # The deposed leader leads again, over slow links.
  - parallel:
      - - stop: {nodes: leader, as: stopped}
        - wait: {leader: changed}
        - start: stopped
      - - latency: {nodes: scheduler, delay: 200ms, jitter: 150ms, for: 2500ms}
  - parallel:
      - - bandwidth: {nodes: leader, rate: 8KB/s, for: 500ms}
        - latency: {nodes: leader, delay: 100ms, for: 500ms}
      - - repeat: {times: 3, steps: [{sleep: 300ms}, {do: restart-services}]}
  - parallel:
      - - pause: {nodes: leader, for: 600ms}
        - bandwidth: {nodes: scheduler, rate: 8KB/s, for: 600ms}
      - - pause: {nodes: scheduler, for: 400ms}
  - restart: leader
soak:
  duration: 1s
  round: 5s
  every: 400ms..800ms
  faults:
    - {partition: {nodes: scheduler, for: 500ms..1500ms}}
    - {kill: {nodes: leader, for: 500ms}}
