// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <wchar.h>

#include "output/escape.h"

#define INVALID		U32_MAX
#define SHELL_SAFE	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:,./@%"

/* What a style writes in place of an ASCII character. */
static const char *const replacements[ESCAPE_GLOB + 1][128] = {
	[ESCAPE_CSV] = { ['"'] = "\"\"" },
	[ESCAPE_HTML] = {
		['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;", ['\''] = "&#39;",
	},
	[ESCAPE_PROMETHEUS] = { ['\\'] = "\\\\", ['"'] = "\\\"" },
	/* In brackets, a newline is never the last byte, so a command with it stays on one line. */
	[ESCAPE_GLOB] = {
		['\\'] = "\\\\", ['*'] = "\\*", ['?'] = "\\?", ['['] = "\\[", ['\n'] = "[\n]",
	},
};

/*
 * Returns the length of the character at @text, or 1 for an INVALID byte. mbrtowc() would make the
 * answer, and so the JSON, depend on the locale.
 */
static size_t decode(const char *text, u32 *code)
{
	static const u32 lowest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const u8 *bytes = (const u8 *)text;
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	u32 value = bytes[0] & 0x7f >> length;

	*code = bytes[0] < 0x80 ? bytes[0] : INVALID;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return 1;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 1;
		value = value << 6 | (bytes[i] & 0x3f);
	}
	if (value < lowest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
		return 1;
	*code = value;
	return length;
}

/* C0 and C1 controls, line separators, and the marks that reorder the rest of a line. */
static bool is_control(u32 code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x200e || code == 0x200f ||
	       (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static bool needs_hex(enum escape_style style, u32 code)
{
	if (style == ESCAPE_GLOB)
		return false;
	return code == INVALID || (style != ESCAPE_UTF8 && is_control(code));
}

static void append_escaped(struct strbuf *to, enum escape_style style, const char *text)
{
	char hex[8];
	u32 code;

	for (;;) {
		const char *plain = text;

		while (*text >= ' ' && *text <= '~' && !replacements[style][(u8)*text])
			text++;
		strbuf_add(to, plain, text - plain);
		if (!*text)
			return;
		for (size_t length = decode(text, &code); length--; text++) {
			if (needs_hex(style, code)) {
				snprintf(hex, sizeof(hex), "%s\\x%02x",
					 style == ESCAPE_PROMETHEUS ? "\\" : "", (u8)*text);
				strbuf_string(to, hex);
			} else if (code < 128 && replacements[style][code]) {
				strbuf_string(to, replacements[style][code]);
			} else {
				strbuf_char(to, *text);
			}
		}
	}
}

static void append_csv(struct strbuf *to, const char *text)
{
	const char *quote = strpbrk(text, "\",;") ? "\"" : "";
	char first = text[strspn(text, " ")];

	strbuf_string(to, quote);
	if (first && strchr("=+-@", first))
		strbuf_string(to, "'");
	append_escaped(to, ESCAPE_CSV, text);
	strbuf_string(to, quote);
}

static bool is_printable(const char *text)
{
	u32 code;

	while (*text) {
		text += decode(text, &code);
		if (needs_hex(ESCAPE_TERMINAL, code))
			return false;
	}
	return true;
}

static void append_quoted(struct strbuf *to, const char *text)
{
	strbuf_string(to, "'");
	for (; *text; text++)
		strbuf_string(to, *text == '\'' ? "'\\''" : (char []){ *text, '\0' });
	strbuf_string(to, "'");
}

/*
 * Not every shell has $'...', so printf writes the bytes that cannot be shown. The shell drops
 * newlines from the end of its output: those alone are written as they are, in quotes.
 */
static void append_printf(struct strbuf *to, const char *text)
{
	size_t length = strlen(text);
	char octal[8];

	while (length && text[length - 1] == '\n')
		length--;
	strbuf_string(to, "\"$(printf '");
	for (size_t i = 0; i < length; i++) {
		bool plain = strchr(SHELL_SAFE, text[i]) && text[i] != '%' && (i || *text != '-');

		snprintf(octal, sizeof(octal), plain ? "%c" : "\\%03o", (u8)text[i]);
		strbuf_string(to, octal);
	}
	strbuf_string(to, "')\"");
	if (text[length])
		append_quoted(to, text + length);
}

static void append_shell(struct strbuf *to, const char *text)
{
	/* zsh expands a word that starts with "=". */
	if (*text && *text != '=' && !text[strspn(text, SHELL_SAFE)])
		strbuf_string(to, text);
	else if (is_printable(text))
		append_quoted(to, text);
	else
		append_printf(to, text);
}

void escape_into(struct strbuf *to, enum escape_style style, const char *bytes)
{
	if (style == ESCAPE_CSV)
		append_csv(to, bytes);
	else if (style == ESCAPE_SHELL)
		append_shell(to, bytes);
	else
		append_escaped(to, style, bytes);
}

const char *escape(enum escape_style style, const char *bytes)
{
	static __thread struct strbuf results[ESCAPE_RESULTS];
	static __thread unsigned int next;
	struct strbuf *result = &results[next++ % ESCAPE_RESULTS];

	strbuf_clear(result);
	escape_into(result, style, bytes);
	return strbuf_text(result);
}

/* Takes characters while they fit in @limit cells. Returns their bytes. */
static size_t measure(const char *text, size_t limit, size_t *width)
{
	const char *cursor = text;
	u32 code;

	while (*cursor && (u8)*cursor < 0x80 && (size_t)(cursor - text) < limit)
		cursor++;
	for (*width = cursor - text; *cursor;) {
		size_t length = decode(cursor, &code);
		/* -1, for what the locale does not know, counts as one cell. */
		size_t cells = code < 0x80 ? 1 : abs(wcwidth(code));

		if (*width + cells > limit)
			break;
		*width += cells;
		cursor += length;
	}
	return cursor - text;
}

size_t text_width(const char *text)
{
	size_t width;

	measure(text, SIZE_MAX, &width);
	return width;
}

size_t text_fit(const char *text, size_t width)
{
	size_t used;

	return measure(text, width, &used);
}
