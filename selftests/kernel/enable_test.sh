#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: timeout=300
# The probes come and go under readers. The runner fails this on any warning from the kernel.
here=$(realpath "${0%/*}")
. "$here/lib/tap.sh"
. "$here/lib/jobs.sh"
. "$here/lib/module.sh"
. "$here/lib/race.sh"

set_enable() {
	echo "$1" > "$DEBUGFS/enable"
}

load buffer_kb=64
race_with_readers set_enable
finish
