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
 && apt-get source faketime
# Its timers take every deadline for a wall time, so ours stand in for them and their symbols.
COPY deadlines.c /
RUN cd faketime-*/src \
 && FAKETIME_COMPILE_CFLAGS='-DFAKE_STATELESS -UFAKE_TIMERS -Wno-error' make libfaketimeMT.o \
 && sed -n '/^GLIBC_2.2.5/,$p' libfaketime.map >symbols.map \
 && gcc -O2 -Wall -fPIC -shared -Wl,--version-script=symbols.map -o /libfaketime.so \
        libfaketimeMT.o /deadlines.c -lm

FROM ${BASE}
RUN apt-get update \
 && apt-get install --yes --no-install-recommends python3-minimal \
 && rm -rf /var/lib/apt/lists/*
COPY --from=faketime /libfaketime.so /
COPY go_clock.py /
CMD ["sleep", "infinity"]
