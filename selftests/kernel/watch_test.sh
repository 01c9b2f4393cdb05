#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount kernels=6.12,backports
# watch, against waits of a known length. watch_check.py reads the snapshots.
. "${0%/*}/lib/tap.sh"
. "${0%/*}/lib/jobs.sh"
. "${0%/*}/lib/module.sh"

says() {
	grep -qE -- "$2" "/tmp/$1.out" || ! note "$(cat "/tmp/$1.out" "/tmp/$1.err")"
}

saved() {
	grep -c '^  saved ' "/tmp/$1.out"
}

load buffer_kb=2048
make_cgroup watched

start_watch one --threshold 5ms --comm 'victim*' --count 1 --before 1s --after 200ms
stall victim-short hog 4ms
stall bystander hog 8ms
sleep 2
check_equal "a shorter wait, or another thread's, does not fire it" "$(ls /tmp/one)" ""
stall victim hog 10ms 2 50ms
check "--count ends it" wait $watcher
check "it names the stall" says one 'victim \([0-9]+\) waited 10\.[01] ms for CPU 0(,|$)'
check "it gives why's verdict" says one '^  why    [A-Za-z].*\.$'
check "and the culprit" says one '^  wait   10\.[01] ms = (10\.0|9\.9[0-9]) ms hog$'

start_watch cgroup --threshold 2ms --cgroup /watched --cpu 0
stall outsider hog 6ms
make_cgroup watched/new
(in_cgroup watched/new stall "$(printf 'in\033[2Jside')" hog 3ms)
check "SIGINT ends it cleanly" stop $watcher INT
check "a caught stall is saved first, found by a new cgroup, and escaped" \
	says cgroup 'in\\x1[bB]\[2Jside \([0-9]+\) in /watched/new waited 3\.0'

start_watch limited --threshold 1ms --comm victim --cooldown 3s
stall victim hog 2ms 3 300ms
stall victim hog 4ms
sleep 3
check_equal "the cooldown holds snapshots back" "$(saved limited)" 1
check "it says what it skipped" says limited 'skipped 3 stalls.* victim .* waited 4\.0'
stall victim hog 2ms
sleep 1
check_equal "it fires again afterwards" "$(saved limited)" 2
kill -USR1 $watcher
check "SIGUSR1 fires it, even in a cooldown" eventually grep -q 'by hand' /tmp/limited.out
check "SIGTERM ends it cleanly" stop $watcher
check_equal "each snapshot is a file" "$(find /tmp/limited -type f | wc -l)" 3

# A stall every 100 ms, for over three cooldowns. A snapshot is named for the time.
start_watch paced --threshold 1ms --comm victim --cooldown 2s --after 0s
stall victim hog 2ms 70 100ms
stop $watcher
gaps_ms=$(sed -n 's/^  saved .*T\(..\)\(..\)\(......\)Z.*/\1 \2 \3/p' /tmp/paced.out | awk '
	{ now = ($1 * 60 + $2) * 60 + $3 }
	NR > 1 { printf "%d\n", (now - last + 86400) % 86400 * 1000 }
	{ last = now }' | sort -n)
check_equal "steady stalls give one snapshot for each cooldown" "$(saved paced)" 4
check_between "none comes early" "$(echo "$gaps_ms" | head -n 1)" 2000 2300
check_between "or late" "$(echo "$gaps_ms" | tail -n 1)" 2000 2300

start_watch json --json --threshold 5ms --comm victim --cooldown 1000h
stall victim hog 10ms
eventually test -s /tmp/json.out
stall victim hog 7ms
kill -USR1 $watcher
eventually grep -q '"stall": *null' /tmp/json.out
stop $watcher

# Each of the victim's stalls wakes the watchers, which then wait behind the hog too.
sh -c 'exec schedmon watch --threshold 2ms --dir /tmp/self --pid $$' >/tmp/self.out 2>/tmp/self.err &
self=$!
eventually grep -qs "watching for" /tmp/self.err
start_watch witness --threshold 2ms --pid $self
stall victim hog 3ms 4 0
stop $self
stop $watcher
check "a watcher's own wait fires another" says witness "schedmon \($self\) waited"
check_equal "and not itself" "$(saved self)" 0

# While the watcher is stopped, the module's queue fills with the noise.
start_watch flood --threshold 50us --comm needle
kill -STOP $watcher
stall noise hog 60us 300
kill -CONT $watcher
sleep 1
check_equal "a flood of other stalls does not fire it" "$(saved flood)" 0
kill -STOP $watcher
stall noise hog 60us 300
stall needle hog 2ms
kill -CONT $watcher
sleep 1
check "nor hide the one that matches" says flood 'needle \([0-9]+\) waited 2\.0'
stop $watcher

make_cgroup starved "1000 1000000"
in_cgroup starved yes >/dev/null &
spinner=$!
# A wait may end with any period, and before it is found to be open unless that has just begun.
sleep 0.2
periods=$(grep nr_periods /sys/fs/cgroup/starved/cpu.stat)
eventually sh -c "! grep -qx '$periods' /sys/fs/cgroup/starved/cpu.stat"
start_watch open --threshold 100ms --cgroup /starved
check "a wait that is still open fires it" eventually grep -q 'is still waiting' /tmp/open.out
eventually grep -q '^  more' /tmp/open.out
echo max >/sys/fs/cgroup/starved/cpu.max
stop $spinner KILL 2>/dev/null
stop $watcher
check "the verdict is the quota" says open '^  why .*quota.*/starved'
check "it says when that wait has ended" says open 'runs again, after'
check_equal "one wait is one snapshot" "$(saved open)" 1

start_watch late --threshold 100ms --cgroup /starved --cooldown 2s --count 2
(in_cgroup starved stall victim hog 101ms)
sleep 0.2
echo "1000 1000000" >/sys/fs/cgroup/starved/cpu.max
in_cgroup starved yes >/dev/null &
spinner=$!
wait $watcher
echo max >/sys/fs/cgroup/starved/cpu.max
stop $spinner KILL 2>/dev/null
check "one that is open after a cooldown fires it too" says late 'yes .* is still waiting'

mkdir /tmp/capped
old=/tmp/capped/stall-20010101T000000.000Z.data
head -c 9000 /dev/zero | tee $old $old.keep >/tmp/capped/mine.data
ln -s mine.data /tmp/capped/stall-20010101T000000.001Z.data
start_watch capped --threshold 1h --max-size 30K --before 100ms
for round in 1 2 3 4 5 6 7 8 9 10; do
	kill -USR1 $watcher
	eventually sh -c "[ \$(grep -c '^  saved ' /tmp/capped.out) = $round ]"
done
stop $watcher
check_between "the folder stays under its cap" "$(find /tmp/capped -type f -exec cat {} + | wc -c)" \
	25000 30720
check "an earlier run's snapshot goes" test ! -e $old
check "other files stay" test -f $old.keep -a -f /tmp/capped/stall-20010101T000000.001Z.data
check_equal "the snapshots that stay are the newest" \
	"$(find /tmp/capped -type f -name 'stall-*.data' | sort)" \
	"$(sed -n 's/^  saved  \([^:]*\):.*/\1/p' /tmp/capped.out |
		tail -n "$(find /tmp/capped -type f -name 'stall-*.data' | wc -l)")"

check_fails "a file is no folder" 1 "not a directory" schedmon watch -t 1ms --dir $old.keep
check_fails "a tid must exist" 1 "no task has the tid" schedmon watch -t 1ms --dir /tmp --tid 4000000
check_fails "the threshold is needed" 2 "needs --threshold" schedmon watch --dir /tmp
check_fails "and has a limit" 2 "at most 1h" schedmon watch -t 2h --dir /tmp

cp -r /tmp/one /tmp/flood /tmp/open /tmp/*.out "$OUT"
rmdir /sys/fs/cgroup/watched/new /sys/fs/cgroup/watched /sys/fs/cgroup/starved
finish
