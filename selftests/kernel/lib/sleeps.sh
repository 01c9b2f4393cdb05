# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh

# longest TRACE NAME FIELDS: of the task's longest sleep, as sites and cut number them.
longest() {
	sites "$1" | grep "^$2|" | sort -t '|' -k 3,3n | tail -n 1 | cut -d '|' -f "$3"
}

# Prints how many of the named task's sleeps have a stack.
explained() {
	sites "$1" | grep -c "^$2|.*|[^|]\{1,\}$"
}
