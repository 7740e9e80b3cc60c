version: 1
description: A hold must reach the job's own schedd. With route=machine our client sends it to another.
target: htcondor
workload: {rate: 0/s}
steps:
  # Each schedd numbers its own jobs, so one of the bystanders has the number of the job we hold.
  - submit: {nodes: schedd-a, count: 3, runtime: 20s, as: bystanders}
  - submit: {nodes: schedd-b, runtime: 1s}
  - submit: {nodes: schedd-b, runtime: 15s, as: meant}
  - wait: {job: bystanders, state: running}
  - wait: {job: meant, state: running}
  - do: {operation: hold, job: meant}
  # A release during the eviction is the subject of htcondor-release-while-evicting.
  - wait: {log: 'Shadow pid \d+ for job \S+ exited with status 102', nodes: schedds}
