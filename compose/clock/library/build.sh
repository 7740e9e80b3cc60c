#!/bin/sh
# Usage: build.sh OUTPUT. Before glibc 2.34, dlsym is in a library of its own.
exec "${CC:-cc}" -O2 -Wall -fPIC -shared -fvisibility=hidden -fno-stack-protector -nostdlib \
    -o "$1" "${0%/*}"/*.c -Wl,--no-as-needed -l:libdl.so.2
