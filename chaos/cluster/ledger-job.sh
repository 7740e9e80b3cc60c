#!/bin/sh
# A job that records that it really ran. Usage: job NAME SECONDS [EXIT_STATUS]
# All jobs append to one file, so the order of its lines needs no clock.
PATH=$PATH:/usr/bin:/bin
name=$1 whole=${2%%.*} fraction=0
case $2 in *.*) fraction=${2#*.} ;; esac
folder=${0%/*}
mark=$$-$(od -An -N4 -tu4 /dev/urandom)
mark=${mark%%-*}-${mark##*[ -]}
node=${SCHEDCHAOS_NODE:-$(uname -n)}

# A failed write is reported by removing a file, which needs no disk space. The job goes on.
trap '' XFSZ
record() {
    echo "$1 $name $mark ${node##*/}" >>"$folder/ledger" || rm -f "$folder/writes/all-succeeded"
    return 0
}

# It stands for the task's own code, so it ends with the process that runs that, if it can see it.
has_parent() { kill -0 "$PPID" 2>/dev/null; }
# A parent that is dead and not yet reaped still takes signals, but has lost its children.
[ -r /proc/self/stat ] && has_parent() {
    read -r stat </proc/self/stat || return 0
    set -- ${stat##*) }
    [ "$2" = "$PPID" ]
}
has_parent || has_parent() { :; }
work() {
    sleep "$1"
    has_parent || exit 137
}

record start
beats=$((${whole:-0} * 2))
case $fraction in [5-9]*)
    beats=$((beats + 1))
    fraction=$((${fraction%"${fraction#?}"} - 5))${fraction#?}
esac
while record beat && [ "$beats" -gt 0 ]; do
    work 0.5
    beats=$((beats - 1))
done
work "0.$fraction"
record end
exit "${3:-0}"
