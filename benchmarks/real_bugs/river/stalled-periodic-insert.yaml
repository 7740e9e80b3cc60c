version: 1
description: Periodic jobs go on after the insert of one tick gets no answer.
target: .
workload: {rate: 0/s}
steps:
  - exec:
      nodes: db
      command: [psql, --set=ON_ERROR_STOP=on, --file=stall.sql,
                --set=pattern=JobInsertFastMany, --set=count=1]
  - wait: {log: stalling a statement, nodes: db}
