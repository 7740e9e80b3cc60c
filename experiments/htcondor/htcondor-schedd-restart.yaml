version: 1
description: A schedd that is killed and back within the job lease reconnects to its running jobs.
target: htcondor
steps:
  - submit: {nodes: schedd-a, count: 2, runtime: 20s, as: long}
  # A job is shown running before its starter holds a lease, and cannot be reconnected to then.
  - wait: {log: 'About to exec \S+ \S+ 20 0', nodes: startd}
  - wait: {job: long, state: running}
  - kill: {nodes: schedd-a, for: 5s}
  - wait: {log: Reconnect SUCCESS, nodes: schedd-a}
