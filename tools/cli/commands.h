/* SPDX-License-Identifier: GPL-2.0-only */
/* Every command, in the order of --help. Whoever includes this defines COMMAND(name). */

/* Recording */
COMMAND(record)
COMMAND(snapshot)
COMMAND(watch)
COMMAND(top)
COMMAND(stat)
COMMAND(config)

/* Explaining */
COMMAND(why)
COMMAND(path)
COMMAND(stacks)
COMMAND(summary)

/* Looking closer */
COMMAND(timeline)
COMMAND(map)
COMMAND(queues)
COMMAND(query)

/* Sharing and comparing */
COMMAND(report)
COMMAND(export)
COMMAND(diff)

/* Replaying */
COMMAND(replay)
