ARG BASE=debian:bookworm-slim
ARG API=registry.k8s.io/kube-apiserver:v1.34.3
ARG SCHEDULER=registry.k8s.io/kube-scheduler:v1.34.3
ARG MANAGER=registry.k8s.io/kube-controller-manager:v1.34.3

FROM ${API} AS api
FROM ${SCHEDULER} AS scheduler
FROM ${MANAGER} AS manager

FROM ${BASE}
RUN apt-get update \
 && apt-get install --yes --no-install-recommends etcd-server openssl python3 \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --create-home kube
COPY --from=api /usr/local/bin/kube-apiserver /usr/local/bin/
COPY --from=scheduler /usr/local/bin/kube-scheduler /usr/local/bin/
COPY --from=manager /usr/local/bin/kube-controller-manager /usr/local/bin/
USER kube
WORKDIR /home/kube
# One key and one token for all, since the stack's network is internal.
RUN openssl req -x509 -newkey rsa:2048 -nodes -days 3650 -subj /CN=api \
      -addext subjectAltName=DNS:api,DNS:localhost -keyout key.pem -out cert.pem 2>/dev/null \
 && echo 'admin,admin,admin,system:masters' >tokens.csv
COPY --chown=kube kubeconfig agent.py ./
