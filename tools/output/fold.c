// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>

#include "base/alloc.h"
#include "output/escape.h"
#include "output/fold.h"

/* A figure stays with its unit. */
size_t fold_length(const char *text, size_t width)
{
	size_t fitting = text_fit(text, width);

	for (size_t length = fitting; length; length--) {
		if (!text[length] || (text[length] == ' ' && !isdigit((u8)text[length - 1])))
			return length;
	}
	return fitting + strcspn(text + fitting, " ");
}

void print_folded(FILE *file, const char *lead, int indent, const char *text)
{
	for (const char *rest = printable(text); *rest || *lead; lead = "") {
		int start = *lead ? (int)strlen(lead) : indent;
		size_t length = fold_length(rest, TEXT_COLUMNS - start);

		fprintf(file, "%-*s%.*s\n", start, lead, (int)length, rest);
		rest += length + strspn(rest + length, " ");
	}
}

void print_paragraph(FILE *file, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = xvasprintf(format, arguments);
	va_end(arguments);
	print_folded(file, "", 0, text);
	free(text);
}
