ARG BASE=debian:bookworm-slim
ARG PACKAGES=python:3.11-slim-bookworm

# The image that is built with no registry has them already.
FROM ${PACKAGES} AS packages
COPY requirements.txt /
RUN test -d /packages || pip install --no-deps --target /packages --requirement /requirements.txt

FROM ${BASE} AS base
# No package may start its service in a build.
RUN printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d && chmod +x /usr/sbin/policy-rc.d \
 && apt-get update \
 && apt-get install --yes --no-install-recommends python3 redis-server \
 && rm -rf /var/lib/apt/lists/*

FROM base AS app
COPY --from=packages /packages /usr/local/lib/python3.11/dist-packages
COPY celery_app.py producer.py /app/
ENV PYTHONPATH=/app PYTHONUNBUFFERED=1
USER nobody
WORKDIR /tmp

# The param `broker` names one of the stages below.
FROM base AS redis
USER redis
WORKDIR /var/lib/redis
HEALTHCHECK --interval=1s --retries=60 CMD ["redis-cli", "ping"]
# Anyone may connect, since the stack's network is internal.
CMD exec redis-server --protected-mode no --appendonly "$APPENDONLY"

FROM base AS rabbitmq
RUN apt-get update \
 && apt-get install --yes --no-install-recommends rabbitmq-server \
 && rm -rf /var/lib/apt/lists/* \
 && echo "loopback_users = none" >/etc/rabbitmq/rabbitmq.conf
ENV RABBITMQ_NODENAME=rabbit@localhost RABBITMQ_LOGS=- HOME=/var/lib/rabbitmq
USER rabbitmq
WORKDIR /var/lib/rabbitmq
HEALTHCHECK --interval=1s --retries=120 CMD ["bash", "-c", ": </dev/tcp/127.0.0.1/5672"]
CMD ["/usr/lib/rabbitmq/bin/rabbitmq-server"]
