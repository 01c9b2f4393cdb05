# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# For the shell tests of the module itself. They run in a new, empty folder.

DEBUGFS=/sys/kernel/debug/schedmon
cd "$(mktemp -d)" || exit

# load PARAMETERS: in place of a module that is loaded. They are one word, which may be empty.
load() {
	[ ! -d /sys/module/schedmon ] || rmmod schedmon
	insmod "$SCHEDMON_KO" "$1" || bail_out "cannot load the module"
}

# counter NAME: as debugfs shows it.
counter() {
	awk -v name="$1" '$1 == name { print $2 }' $DEBUGFS/stats
}

# from_summary FILE FILTER: applies jq to the trace's summary.
from_summary() {
	schedmon summary --json "$1" | jq -r "$2"
}

# record NAME COMMAND...: to $OUT/NAME.data, for the test's checker.
record() {
	record_name=$1
	shift
	check "$record_name is recorded" schedmon record -q -o "$OUT/$record_name.data" -- "$@"
}
