#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: timeout=300
# schedmon record and stat, as a user meets them.
here=$(realpath "${0%/*}")
. "$here/lib/tap.sh"
. "$here/lib/jobs.sh"
. "$here/lib/module.sh"

as_nobody() {
	setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
}

# Hides the installed module from one command.
not_installed() {
	unshare -m sh -c 'mount -t tmpfs none /lib/modules && exec "$@"' - "$@"
}

# opens_whole FILE: with no warning, and with events.
opens_whole() {
	[ "$(schedmon summary --json "$1" 2>&1 | jq '.events > 0')" = true ]
}

cp "$(command -v schedmon)" . && chmod 755 . schedmon
check_fails "stat says that the module is not loaded" 1 "^schedmon: the module is not loaded" \
	schedmon stat
check_fails "record says that it is not installed" 1 "not installed for Linux .*headers" \
	not_installed schedmon record -d 1s
check_fails "which is status 125 with a command" 125 "not installed" \
	not_installed schedmon record -- true
check_fails "loading it needs root" 1 "run as root" as_nobody ./schedmon record -d 1s

schedmon record -- sh -c 'echo out; exit 7' > out 2> err
check_equal "record loads the module, and returns the command's status" $? 7
check_equal "the command's output is its own" "$(cat out)" out
check "it ends with a line of events, loss, size and cost" \
	grep -qE 'events in .*, none lost, .*B in schedmon.data; cost .*%' err
check "the trace opens" opens_whole schedmon.data
check_equal "and knows the command" "$(from_summary schedmon.data .command)" "sh -c echo out; exit 7"
check_fails "recording needs root" 1 "permission denied .run as root" as_nobody ./schedmon record
check_fails "so does stat" 1 "permission denied .run as root" as_nobody ./schedmon stat

cp schedmon.data first
check_fails "a command that is not there is status 127" 127 "cannot run nowhere" \
	schedmon record -- nowhere
check_fails "one that cannot run is 126" 126 "cannot run ./out" schedmon record -- ./out
check_fails "a bad option with a command is 125" 125 "duration" schedmon record -d soon -- true
check_fails "and without one is 2" 2 "duration" schedmon record -d soon
check_fails "a folder that is not there is named" 1 "no/such: no such file" \
	schedmon record -o no/such
check "none of those touched the old trace" sh -c 'cmp first schedmon.data && ! ls schedmon.data.*' \
	2> /dev/null

# shellcheck disable=SC2016
schedmon record -q --priority 20 -- sh -c 'chrt -p $$; chrt -p $PPID' > out
check_equal "--priority is the recorder's alone" "$(awk '/policy/ { printf "%s ", $NF }' out)" \
	"SCHED_OTHER SCHED_FIFO "
check "the old trace is kept" cmp first schedmon.data.old
schedmon record -q -- sh -c 'kill -USR1 $$'
check_equal "a command's fatal signal is in the status" $? 138

check "-d ends a recording, and its command" schedmon record -q -d 300ms -o timed -- sleep 1000
check_between "after that long" "$(from_summary timed .duration_ns)" 300000000 60000000000
schedmon record -q -o stopped &
eventually test -e stopped
kill -INT $!
wait $!
check_equal "Ctrl-C ends it cleanly" $? 0
check "with a whole trace" opens_whole stopped
check_equal "a trace can be piped" \
	"$(schedmon record -q -d 100ms -o - | schedmon summary --json - | jq .lost)" 0
check "a terminal shows progress" \
	sh -c "script -qec 'schedmon record -d 500ms -o shown' /dev/null | grep -q 'recording: '"

mkdir small && mount -t tmpfs -o size=32k none small
check_fails "a full disk is one clear line" 125 "^schedmon: cannot write small/full: no space left" \
	schedmon record -o small/full -- relay 20 batch 100000000 1
check_fails "and leaves a trace that opens, with a warning" 0 "cut short" schedmon summary small/full
umount small

# The tids inside differ from those in the records.
unshare -p -f --mount-proc schedmon record -q -o inside -- sleep 0.1
check_equal "in a pid namespace, the command is still marked" \
	"$(schedmon summary --json inside | jq -r '.command_tid as $t | .tasks[] | select(.tid == $t).name')" \
	sleep

check_equal "stat repeats, with a heading" "$(schedmon stat 50ms 3 | wc -l)" 4
check_equal "or with a line of JSON each time" \
	"$(schedmon stat --json 50ms 2 | jq -s '.[1].uptime_ns > .[0].uptime_ns')" true
schedmon config --disable > /dev/null
check_fails "record says when the module is disabled" 1 "disabled" schedmon record -d 1s
finish
