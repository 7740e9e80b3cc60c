ARG BASE=debian:bookworm-slim
ARG PACKAGES=python:3.11-slim-bookworm

# The image that is built with no registry has them already.
FROM ${PACKAGES} AS packages
COPY requirements.txt /
RUN test -d /packages || pip install --target /packages --requirement /requirements.txt

FROM ${BASE}
RUN apt-get update \
 && apt-get install --yes --no-install-recommends postgresql-15 python3 \
 && rm -rf /var/lib/apt/lists/*
COPY --from=packages /packages /app
COPY --chown=postgres tasks.py /app/
ENV PATH=/usr/lib/postgresql/15/bin:$PATH PGDATA=/var/lib/postgresql/data PYTHONPATH=/app
USER postgres
WORKDIR /app
# Anyone may connect, since the stack's network is internal.
RUN initdb --auth trust --encoding UTF8 && echo "host all all all trust" >>"$PGDATA/pg_hba.conf"
