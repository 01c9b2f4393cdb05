#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount kernels=6.1,6.12 timeout=400
# Workloads and their replays, as ftrace saw them, for replay_fidelity_check.py to compare.
. "${0%/*}/lib/tap.sh"
. "${0%/*}/lib/replay.sh"

insmod "$SCHEDMON_KO" || bail_out "cannot load the module"
patterns 2> /dev/null

# This source may wait for only a few milliseconds in all, to which a recorder would add its own.
traced pipeline.real patterns pipeline 10
schedmon snapshot -o pipeline.data
check "pipeline replays" traced pipeline.replay schedmon replay --comm patterns pipeline.data

# replays PATTERN SCALE
replays() {
	traced "$1.real" schedmon record -q -o "$1.data" -- patterns "$1" "$2"
	check "$1 replays" traced "$1.replay" schedmon replay --json "$1.data"
}

replays periodic 1
replays inheritance 1
replays yield 1
# Chance has a part in these: at scale 1, two runs of the real thing can differ by over the bounds.
replays lock 4
replays convoy 10
traced short.real schedmon record -q -o short.data -- patterns pipeline
rmmod schedmon
check "so it does without the module" traced counters schedmon replay --json periodic.data

for pattern in short lock yield; do
	schedmon export --format rt-app -o $pattern.json $pattern.data
	check "rt-app runs $pattern" traced $pattern.rt-app sh -c "rt-app $pattern.json 2>&1"
done
finish
