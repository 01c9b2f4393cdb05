#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: kernels=6.12 timeout=240
# top on a real terminal, and without one. snapshot_check.py checks its figures.
. "${0%/*}/lib/tap.sh"
. "${0%/*}/lib/jobs.sh"
. "${0%/*}/lib/module.sh"

export LANG=C.UTF-8

# One client takes all the commands for tmux, which is slow to start under emulation.
term() {
	echo "$*" >&3
}

# on_screen PATTERN [UNWANTED]
on_screen() {
	term "capture-pane; save-buffer /tmp/screen.pipe; delete-buffer"
	cat /tmp/screen.pipe >/tmp/screen
	grep -qE -- "$1" /tmp/screen && { [ -z "${2-}" ] || ! grep -qE -- "$2" /tmp/screen; }
}

# shows NAME PATTERN [UNWANTED]
shows() {
	if eventually on_screen "$2" "${3-}"; then
		pass "$1"
	else
		fail "$1" "$(cat /tmp/screen)"
		finish
	fi
}

tids() {
	awk 'rows && $1 ~ /^[0-9]+$/ { print $1 } / delayed by/ { rows = 1 }' /tmp/screen
}

load buffer_kb=64
stall "$(printf '犠牲\033[2J')" hog 2ms 1000000 100ms &
workload=$!

schedmon top -d 0.5 -n 2 --pid $workload >/tmp/batches
check_equal "without a terminal it prints batches" "$(grep -c 'switches/s' /tmp/batches)" 2
check_equal "with no escape codes" "$(grep -c "$(printf '\033')" /tmp/batches)" 0
check_equal "of the chosen threads" "$(grep -cE '^ *[0-9]+  (schedmon|rcu_)' /tmp/batches)" 0
check_fails "a CPU must exist" 1 "CPUs end at" schedmon top --cpu 4000
check_fails "a name that nothing has is pointed out" 0 "no thread matches" \
	schedmon top -d 10ms -n 1 --comm nobody
unshare -p -f --mount-proc schedmon top -d 0.2 -n 3 --pid 1 >/tmp/contained
check "a pid is that of the caller's namespace" grep -qE '^ *[0-9]+  schedmon ' /tmp/contained

# A top that is stopped is overrun, and so loses the birth of a thread.
schedmon top --json -d 0.2 --comm newcomer >/tmp/overrun 2>/dev/null &
top=$!
eventually test -s /tmp/overrun
kill -STOP $top
taskset 1 stall newcomer hog 1ms 1000000 100ms &
newcomer=$!
taskset 1 stall noise hog 1us 2000 10us
kill -CONT $top
check "it says when it has lost events" eventually grep -q '"lost": [1-9]' /tmp/overrun
check "and then learns who is new" eventually grep -q '"name": "newcomer"' /tmp/overrun
stop $top
stop $newcomer KILL 2>/dev/null

cat >/tmp/session <<'END'
before=$(stty -g)
schedmon top -d 0.5
echo "status $?"
[ "$before" != "$(stty -g)" ] || echo restored
exec sleep 1000
END
mkfifo /tmp/commands /tmp/screen.pipe
tmux -S /tmp/top.socket -f /dev/null -C new-session sh /tmp/session </tmp/commands >/dev/null &
exec 3>/tmp/commands
term resize-window -x 80 -y 24
shows "it shows who delays a waiter, by its escaped name" '犠牲\\x1[bB]\[2J .*% hog'
check "and the CPUs, the histogram and the cost" test \
	"$(grep -cE '^ +1 \[.*%|< 10 ms +[0-9]|^cost .* in probes' /tmp/screen)" = 3

term send-keys Space
shows "space pauses" '^PAUSED'
cp /tmp/screen /tmp/paused
sleep 1.5
on_screen PAUSED
check "and nothing moves" cmp /tmp/screen /tmp/paused

term resize-window -x 140 -y 50
shows "a larger window gets more columns" 'priority +cgroup +mostly +delayed by'
check "and more lines" test "$(grep -n ^PAUSED /tmp/screen | cut -d: -f1)" = 50
term send-keys Left Left Left
shows "the arrows choose the sort" ' tid\^'
check_equal "which orders the rows" "$(tids)" "$(tids | sort -n | grep .)"
term send-keys r
shows "r reverses it" ' tid\*'
check_equal "and the rows" "$(tids)" "$(tids | sort -rn | grep .)"

term send-keys / h o g x BSpace Enter
shows "/ filters" 'filter: hog  '
check_equal "to the rows that match" "$(tids)" $workload
term send-keys Escape
shows "escape clears the filter" ' 犠牲' 'filter:'
term send-keys '?'
shows "? shows the keys" 'reverse the order'
term "send-keys x Space; resize-window -x 5 -y 2"
shows "it fits a tiny window" '^.{4}~$' 'Keys'
term "send-keys PageDown c; resize-window -x 80 -y 24"
shows "and goes on after the pause" 'switches/s' PAUSED

term send-keys q
shows "q quits, and gives the terminal back" '^restored' 'switches/s'
check "with status 0" grep -q '^status 0' /tmp/screen

term kill-server
stop $workload KILL 2>/dev/null
finish
