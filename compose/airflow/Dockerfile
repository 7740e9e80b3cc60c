ARG BASE=debian:bookworm-slim
ARG PACKAGES=python:3.11-slim-bookworm

# The image that is built with no registry has them already.
FROM ${PACKAGES} AS packages
COPY requirements.txt /
RUN test -d /packages || pip install --no-deps --target /packages --requirement /requirements.txt

FROM ${BASE}
RUN apt-get update \
 && apt-get install --yes --no-install-recommends postgresql-15 python3 \
 && rm -rf /var/lib/apt/lists/*
COPY --from=packages /packages /usr/local/lib/python3.11/dist-packages
ENV PATH=/usr/lib/postgresql/15/bin:$PATH PGDATA=/var/lib/postgresql/data \
    AIRFLOW_HOME=/var/lib/postgresql/airflow SCARF_ANALYTICS=false DO_NOT_TRACK=1
COPY --chown=postgres airflow.cfg $AIRFLOW_HOME/
USER postgres
WORKDIR $AIRFLOW_HOME
# The schema is made here, to shorten each start. Anyone may connect: the network is internal.
RUN initdb --auth trust --encoding UTF8 && echo "host all all all trust" >>"$PGDATA/pg_hba.conf" \
 && pg_ctl start --options "-c listen_addresses=" \
 && AIRFLOW__DATABASE__SQL_ALCHEMY_CONN=postgresql+psycopg2:///postgres python3 -m airflow db migrate \
 && pg_ctl stop
COPY --chown=postgres workflows.py dags/
