version: 1
description: Each worker fetches again after one of its fetches gets no answer.
target: .
workload: {rate: 0/s}
steps:
  - exec:
      nodes: db
      command: [psql, --set=ON_ERROR_STOP=on, --file=stall.sql,
                --set=pattern=JobGetAvailable, --set=count=2]
  - wait: {log: stalling a statement, nodes: db, nth: 2}
