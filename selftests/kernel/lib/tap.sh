# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# TAP for tests in shell. A test that never reaches `finish` prints no plan, and so fails.

tap_count=0
tap_failures=0
echo "TAP version 13"

# note TEXT...
note() {
	printf '%s\n' "$*" | sed 's/^/# /'
}

# pass NAME
pass() {
	tap_count=$((tap_count + 1))
	printf 'ok %d %s\n' $tap_count "$1"
}

# fail NAME [WHY...]
fail() {
	tap_count=$((tap_count + 1))
	tap_failures=$((tap_failures + 1))
	printf 'not ok %d %s\n' $tap_count "$1"
	shift
	[ $# = 0 ] || note "$@"
}

# skip NAME WHY
skip() {
	pass "$1 # SKIP $2"
}

# check NAME COMMAND...: passes if the command succeeds.
check() {
	tap_name=$1
	shift
	if "$@"; then
		pass "$tap_name"
	else
		fail "$tap_name" "status $? from: $*"
	fi
}

# check_equal NAME GOT WANTED
check_equal() {
	if [ "$2" = "$3" ]; then
		pass "$1"
	else
		fail "$1" "got '$2', wanted '$3'"
	fi
}

# check_between NAME GOT LOW HIGH: of integers, the bounds included.
check_between() {
	if [ "$2" -ge "$3" ] && [ "$2" -le "$4" ]; then
		pass "$1"
	else
		fail "$1" "got '$2', wanted $3 to $4"
	fi
}

# check_fails NAME STATUS PATTERN COMMAND...: it exits with STATUS, and its output matches the
# extended regular expression.
check_fails() {
	tap_name=$1 tap_wanted=$2 tap_pattern=$3 tap_status=0
	shift 3
	tap_output=$("$@" 2>&1) || tap_status=$?
	if [ $tap_status = "$tap_wanted" ] &&
		printf '%s\n' "$tap_output" | grep -qE -- "$tap_pattern"; then
		pass "$tap_name"
	else
		fail "$tap_name" "wanted status $tap_wanted and /$tap_pattern/," \
			"got $tap_status and: $tap_output"
	fi
}

# skip_all WHY: in place of any test.
skip_all() {
	echo "1..0 # SKIP $1"
	exit 0
}

# bail_out WHY: when there is no point in going on.
bail_out() {
	echo "Bail out! $1"
	exit 1
}

finish() {
	echo "1..$tap_count"
	exit $((tap_failures > 0))
}
