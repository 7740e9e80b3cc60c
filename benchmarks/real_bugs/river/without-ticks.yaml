version: 1
description: River with no periodic job. While ticks pile up unrun, a settle takes a quarter of an hour.
extends: target.yaml
nodes:
  worker-1: &worker {local: {env: {NO_PERIODIC_JOB: "1"}}}
  worker-2: *worker
kinds: {periodic: null}
observe: {jobs: {fields: {tick: null}}}
