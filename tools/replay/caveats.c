// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>

#include "replay/caveats.h"

void add_caveat(struct caveats *caveats, bool grave, const char *format, ...)
{
	va_list arguments;
	char *text;

	if (!caveats)
		return;
	va_start(arguments, format);
	text = xvasprintf(format, arguments);
	va_end(arguments);

	array_for_each(known, &caveats->list) {
		if (!strcmp(*known, text)) {
			free(text);
			return;
		}
	}
	array_push(&caveats->list, text);
	if (grave && !caveats->grave)
		caveats->grave = text;
}

void caveats_free(struct caveats *caveats)
{
	array_for_each(text, &caveats->list)
		free(*text);
	array_free(&caveats->list);
	free(caveats->doubts);
}
