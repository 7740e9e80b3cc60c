version: 1
compose: compose.yml
nodes:
  one: {ports: {api: 8080}}
  other: {ports: {api: 8080}}
ledger: true
observe:
  leader: one
  jobs: {nodes: one, http: {port: api, path: /proxies}}
operations:
  submit: {nodes: one, http: {port: api, path: /version}, id: version}
