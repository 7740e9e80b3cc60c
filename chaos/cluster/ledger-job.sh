#!/bin/sh
# A job that records that it really ran. Usage: job NAME SECONDS [EXIT_STATUS]
# All jobs append to one file, so the order of its lines needs no clock.
PATH=$PATH:/usr/bin:/bin
name=$1 whole=${2%%.*} fraction=0
case $2 in *.*) fraction=${2#*.} ;; esac
folder=${0%/*}
speed=1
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
# It counts true microseconds, since a job may or may not have the library that speeds up a node.
work() {
    padded=$((1000000 + $1))
    SCHEDCHAOS_CLOCK= sleep "0.${padded#1}"
    has_parent || exit 137
}

# Speed multiplies the cost of each beat, so that counts as work too. A pause does not.
spent() { took=$beat; }
[ "$speed" -gt 1 ] && [ -r /proc/uptime ] && spent() {
    before=$now
    read -r now _ </proc/uptime
    now=$((${now%.*} * 100 + 1${now#*.} - 100))
    took=$(((now - ${before:-$now}) * 10000))
    [ "$took" -le $((beat + 50000)) ] || took=$((beat + 50000))
}

now=
record start
fraction=${fraction}000000
left=$(((${whole:-0} * 1000000 + 1${fraction%"${fraction#??????}"} - 1000000) / speed))
beat=$((500000 / speed))
spent
while record beat && [ "$left" -ge "$beat" ]; do
    work "$beat"
    spent
    left=$((left > took ? left - took : 0))
done
work "$left"
record end
exit "${3:-0}"
