# What shifts a node's clock. It is built only for a plan that does so.
ARG BASE=debian:bookworm-slim

# Debian 12's libfaketime breaks Python's sleep, and Debian 13's needs a newer C library than many
# images have. So this is the source of 13, built on 12, and without the shared memory that kills
# a program which is started as another user.
FROM ${BASE} AS faketime
WORKDIR /build
RUN echo 'deb-src http://deb.debian.org/debian trixie main' >/etc/apt/sources.list.d/faketime.list \
 && apt-get update \
 && apt-get install --yes --no-install-recommends dpkg-dev gcc libc6-dev make \
 && apt-get source faketime \
 && FAKETIME_COMPILE_CFLAGS=-DFAKE_STATELESS make -C faketime-*/src libfaketimeMT.so.1 \
 && cp faketime-*/src/libfaketimeMT.so.1 /libfaketime.so

FROM ${BASE}
RUN apt-get update \
 && apt-get install --yes --no-install-recommends python3-minimal \
 && rm -rf /var/lib/apt/lists/*
COPY --from=faketime /libfaketime.so /
COPY go_clock.py /
CMD ["sleep", "infinity"]
