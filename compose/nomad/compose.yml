# Three Nomad servers and two clients. SCHEDCHAOS_NOMAD_IMAGE names any image with /bin/nomad.
x-agent: &agent
  image: schedchaos/nomad
  build:
    context: .
    network: "${SCHEDCHAOS_BUILD_NETWORK:-${SCHEDCHAOS_BOOKWORM_IMAGE:+host}}"
    args:
      BASE: "${SCHEDCHAOS_BOOKWORM_IMAGE:-debian:bookworm-slim}"
      NOMAD: "${SCHEDCHAOS_NOMAD_IMAGE:-hashicorp/nomad:1.11.3}"
  init: true
  # Compose hands containers the proxy in ~/.docker/config.json, which cannot reach a peer.
  environment: {NO_PROXY: "*", no_proxy: "*"}

services:
  # Each joins only the others: a server that reaches itself first stops trying, and stays alone.
  server1: {<<: *agent, hostname: server1, command: [server, -retry-join=server2, -retry-join=server3]}
  server2: {<<: *agent, hostname: server2, command: [server, -retry-join=server1, -retry-join=server3]}
  server3: {<<: *agent, hostname: server3, command: [server, -retry-join=server1, -retry-join=server2]}
  client1: {<<: *agent, hostname: client1, command: [client]}
  client2: {<<: *agent, hostname: client2, command: [client]}

networks:
  default:
    internal: true
