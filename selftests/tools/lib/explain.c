// SPDX-License-Identifier: GPL-2.0-only
#include "lib/explain.h"

const struct why *explain(struct explanation *explanation, const struct script *s)
{
	explanation->why = why_new(&explanation->options);
	for (int i = 0; i < 2; i++) {
		struct model *model = model_new(&s->source.info);
		struct filter *filter = &explanation->filters[i];

		explanation->models[i] = model;
		filter_attach(filter, &explanation->spec, model, i ? filter - 1 : NULL);
		(i ? why_explain : why_survey)(explanation->why, filter);
		if (i && explanation->witness)
			model_observe(model, explanation->witness);
		model_feed(model, s->events.items, s->events.nr);
		model_finish(model);
	}
	return explanation->why;
}

void explanation_free(struct explanation *explanation)
{
	model_free(explanation->models[1]);
	model_free(explanation->models[0]);
	why_free(explanation->why);
	array_free(&explanation->spec.tids);
}
