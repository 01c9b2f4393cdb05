#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount kernels=6.1,6.12,backports
# Snapshots, and all the readers at once. snapshot_check.py reads what they wrote.
. "${0%/*}/lib/tap.sh"
. "${0%/*}/lib/jobs.sh"
. "${0%/*}/lib/module.sh"

stalled() {
	sed -n 's/^[0-9: -]*victim-\([a-z]*\) .* waited.*/\1/p' "/tmp/$1.out" | xargs
}

check_fails "a snapshot needs the module to have been loaded" 1 "not loaded" schedmon snapshot
load buffer_kb=2048

make_cgroup gone
(in_cgroup gone stall exited-victim exited-hog 1ms)
rmdir /sys/fs/cgroup/gone

# Read in first, since time leaps while the guest waits for a file.
timeout 1000 yes | head -n 1 >/dev/null
make_cgroup quota "2000 20000"
(in_cgroup quota timeout 0.5 yes >/dev/null)
cp /sys/fs/cgroup/quota/cpu.stat .
rmdir /sys/fs/cgroup/quota

schedmon record -q -o record.data &
recorder=$!
eventually test -s record.data
schedmon top --json --top 0 -d 100ms >top.json &
top=$!
eventually test -s top.json
start_watch low --threshold 2ms --comm 'victim*' --cooldown 0
low=$watcher
start_watch high --threshold 8ms --comm 'victim*' --cooldown 0

stall victim-tiny hog-tiny 200us 50
stall victim-short hog-short 4ms 2 500ms
stall victim-long hog-long 12ms 1 500ms
sleep 0.5
check "a snapshot is taken beside four other readers" schedmon snapshot -o all.data
for reader in $recorder $top $low $watcher; do
	check "a reader ends cleanly" stop "$reader"
done
check_equal "the low threshold fires for each stall over it" "$(stalled low)" "short short long"
check_equal "the high one only for its own" "$(stalled high)" long

sleep 1
check "--last is taken" schedmon snapshot --last 500ms -o last.data
cp last.data first.data
schedmon snapshot -o last.data
check "an older file is kept" cmp first.data last.data.old
check_fails "a full disk is an error" 1 "no space left" schedmon snapshot -o /dev/full

cp ./* "$OUT"
finish
