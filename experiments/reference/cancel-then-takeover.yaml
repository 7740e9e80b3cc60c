# Fails with --set bugs=volatile-cancel
version: 1
description: A cancelled job must stay cancelled after a takeover.
target: reference
steps:
  - submit: {runtime: 3s, as: victim}
  - do: {operation: hold, job: victim}
  - wait: {job: victim, state: held}
  - do: {operation: cancel, job: victim}
  - wait: {job: victim, state: cancelled}
  - kill: {nodes: leader}
  - wait: {leader: changed}
