/* SPDX-License-Identifier: GPL-2.0-only */
/* Every command, in the order of --help. Whoever includes this defines COMMAND(name). */

/* Recording */

/* Explaining */

/* Looking closer */

/* Sharing and comparing */

/* Replaying */
