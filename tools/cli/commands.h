/* SPDX-License-Identifier: GPL-2.0-only */
/* Every command, in the order of --help. Whoever includes this defines COMMAND(name). */

/* Recording */

/* Explaining */
COMMAND(summary)

/* Looking closer */
COMMAND(timeline)

/* Sharing and comparing */

/* Replaying */
