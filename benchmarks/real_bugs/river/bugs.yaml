install:
  tool: go
  packages:
    - github.com/riverqueue/river@v${release}
    - github.com/riverqueue/river/riverdriver/riverpgxv5@v${release}
servers: [postgres]
bugs:
  - name: river-1251
    report: https://github.com/riverqueue/river/pull/1251
    summary: One stalled insert stops all periodic jobs for as long as its client leads.
    buggy: 0.37.0
    fixed: 0.37.1
    experiment: stalled-periodic-insert.yaml
    group: fresh
    symptom: "schedule on *"
    first_sight: missed
  - name: river-1255
    report: https://github.com/riverqueue/river/pull/1255
    summary: After one stalled fetch, a client never fetches a job again.
    buggy: 0.38.0
    fixed: 0.39.0
    experiment: stalled-fetch.yaml
    group: fresh
    symptom: "progress on *"
    first_sight: missed
