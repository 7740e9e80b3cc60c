# A Kubernetes control plane. The nodes run agent.py, and no kubelet.
x-image: &image
  image: schedchaos/kubernetes
  build:
    context: .
    network: "${SCHEDCHAOS_BUILD_NETWORK:-${SCHEDCHAOS_BOOKWORM_IMAGE:+host}}"
    args:
      BASE: "${SCHEDCHAOS_BOOKWORM_IMAGE:-debian:bookworm-slim}"
      API: "${SCHEDCHAOS_KUBERNETES_IMAGE:-registry.k8s.io/kube-apiserver:v1.34.3}"
      SCHEDULER: "${SCHEDCHAOS_KUBERNETES_IMAGE:-registry.k8s.io/kube-scheduler:v1.34.3}"
      MANAGER: "${SCHEDCHAOS_KUBERNETES_IMAGE:-registry.k8s.io/kube-controller-manager:v1.34.3}"
  init: true
  # Compose hands containers the proxy in ~/.docker/config.json, which cannot reach a peer.
  environment: {NO_PROXY: "*", no_proxy: "*"}

x-client: &client
  <<: *image
  depends_on: {api: {condition: service_healthy}}

x-scheduler: &scheduler
  <<: *client
  command: >-
    kube-scheduler --kubeconfig=kubeconfig --tls-cert-file=cert.pem --tls-private-key-file=key.pem
    --authorization-always-allow-paths=/healthz,/metrics,/debug/pprof/*
    --leader-elect-lease-duration=${LEASE:-6s} --leader-elect-renew-deadline=${RENEW:-4s}
    --leader-elect-retry-period=1s --v=1

x-manager: &manager
  <<: *client
  command: >-
    kube-controller-manager --kubeconfig=kubeconfig --tls-cert-file=cert.pem --tls-private-key-file=key.pem
    --authorization-always-allow-paths=/healthz,/metrics,/debug/pprof/*
    --leader-elect-lease-duration=${LEASE:-6s} --leader-elect-renew-deadline=${RENEW:-4s}
    --leader-elect-retry-period=1s --v=1
    --controllers=job,cronjob,nodelifecycle,taint-eviction-controller,podgc,garbagecollector,ttl-after-finished
    --node-monitor-period=1s --node-monitor-grace-period=6s --node-startup-grace-period=6s
    --node-eviction-rate=10

x-node: &node
  <<: *client
  command: [python3, -u, agent.py]

services:
  etcd:
    <<: *image
    command: >-
      etcd --data-dir=etcd --logger=zap --listen-client-urls=http://0.0.0.0:2379
      --advertise-client-urls=http://etcd:2379
  api:
    <<: *image
    # An internal network has no default route, from which it would take its own address.
    command:
      - sh
      - -c
      - >-
        exec kube-apiserver --etcd-servers=http://etcd:2379 --advertise-address=$$(hostname -I | cut -d' ' -f1)
        --service-cluster-ip-range=10.96.0.0/24 --tls-cert-file=cert.pem --tls-private-key-file=key.pem
        --token-auth-file=tokens.csv --authorization-mode=AlwaysAllow
        --service-account-key-file=key.pem --service-account-signing-key-file=key.pem
        --service-account-issuer=https://api --disable-admission-plugins=ServiceAccount
        --default-not-ready-toleration-seconds=3 --default-unreachable-toleration-seconds=3
    depends_on: [etcd]
    healthcheck:
      test: [CMD, python3, -c, "import agent; agent.call('GET', '/readyz', host='localhost')"]
      interval: 2s
      retries: 60
  scheduler1: {<<: *scheduler, hostname: scheduler1}
  scheduler2: {<<: *scheduler, hostname: scheduler2}
  manager1: {<<: *manager, hostname: manager1}
  manager2: {<<: *manager, hostname: manager2}
  node1: {<<: *node, hostname: node1}
  node2: {<<: *node, hostname: node2}

networks:
  default:
    internal: true
