// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"

#define MESSAGE_SIZE	8192

static atomic_bool warnings_muted;

/* A message may quote a path or a piece of a file, and must still be one harmless line. */
static void blank_controls(char *text)
{
	for (u8 *c = (u8 *)text; *c; c++) {
		if (c[0] == 0xc2 && c[1] >= 0x80 && c[1] < 0xa0)
			memset(c, '?', 2);
		else if (*c < ' ' || *c == 0x7f)
			*c = '?';
	}
}

static __printf(3, 0) void print_line(const char *kind, int errnum, const char *format,
				      va_list args)
{
	int saved_errno = errno;
	char text[MESSAGE_SIZE];

	vsnprintf(text, sizeof(text), format, args);
	blank_controls(text);
	fprintf(stderr, "schedmon: %s%s%s%s\n", kind, text, errnum ? ": " : "",
		errnum ? errno_text(errnum) : "");
	errno = saved_errno;
}

void print_error(int errnum, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line("", errnum, format, args);
	va_end(args);
}

void pr_warn(const char *format, ...)
{
	va_list args;

	if (warnings_muted)
		return;
	va_start(args, format);
	print_line("warning: ", 0, format, args);
	va_end(args);
}

void pr_info(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line("", 0, format, args);
	va_end(args);
}

int pr_missing_library(const char *what, const char *library)
{
	return pr_err("%s needs %s, which this build was made without (install it and rebuild)",
		      what, library);
}

bool mute_warnings(bool mute)
{
	return atomic_exchange(&warnings_muted, mute);
}

const char *errno_text(int errnum)
{
	static __thread char text[128];

	snprintf(text, sizeof(text), "%s", strerror(errnum));
	if (islower((u8)text[1]))
		text[0] = tolower((u8)text[0]);
	return text;
}
