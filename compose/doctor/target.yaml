# The cluster on which `schedchaos doctor` tries each kind of fault.
version: 1
compose: compose.yml
delivery: at-most-once
ledger: true
nodes:
  server:
    ports: {api: 8080}
    local:
      command: ["${python}", -S, node.py, server, "127.0.0.1:${port.api}", "${dir.node}"]
  client:
    local:
      command: ["${python}", -S, node.py, client, "${peer.server.api}"]
workload: {rate: 0/s, runtime: 100ms}
observe:
  clock: {nodes: server, http: {port: api, path: /ping}}  # by the Date header
operations:
  submit:
    nodes: server
    http:
      port: api
      method: POST
      path: /jobs
      json: ["${ledger.job}", "${job.name}", "${job.runtime}", "${job.exit}"]
