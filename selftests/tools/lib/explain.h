/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs a script through the two readings of analysis/why.h. */
#ifndef LIB_EXPLAIN_H
#define LIB_EXPLAIN_H

#include "analysis/why.h"
#include "lib/script.h"

/* Set the first three members, or leave them zero. */
struct explanation {
	struct filter_spec spec;
	struct why_options options;
	struct observer *witness;	/* also observes the second reading */

	struct why *why;
	struct model *models[2];
	struct filter filters[2];
};

/* The script must outlive the result. */
const struct why *explain(struct explanation *explanation, const struct script *s);
void explanation_free(struct explanation *explanation);

#endif
