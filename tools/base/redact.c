// SPDX-License-Identifier: GPL-2.0-only
/*
 * What tells one step of a job from another is files, subcommands and numbers. So a word is kept
 * only if it looks like those, and nothing before it has announced a secret.
 */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/redact.h"

#define LEFT_OUT	"..."
/* A longer run of letters and digits, with some of each, may be a key. */
#define MAX_MIXED_RUN	11
#define MAX_RUN		24

static bool announces_secret(const char *word)
{
	static const char *const signs[] = {
		"pass", "pwd", "secret", "token", "key", "auth", "cred", "cookie", "login", "user",
		"bearer", "session", "identified", "pin",
	};

	for (size_t i = 0; i < ARRAY_SIZE(signs); i++) {
		if (strcasestr(word, signs[i]))
			return true;
	}
	/* As mysql, sshpass, redis-cli, ldapsearch, curl, openssl and unzip take theirs. */
	return word[0] == '-' && word[1] && strchr("pPawuUkKNH", word[1]);
}

static bool is_plain(const char *word, size_t length)
{
	size_t run = 0, digits = 0;

	for (size_t i = 0; i < length; i++) {
		if (!isalnum((u8)word[i]) && !strchr("-_./+,", word[i]))
			return false;
		run = isalnum((u8)word[i]) ? run + 1 : 0;
		digits = run ? digits + !!isdigit((u8)word[i]) : 0;
		if (run > (digits ? MAX_MIXED_RUN : MAX_RUN))
			return false;
	}
	return true;
}

/* How much of its start may be shown. */
static size_t safe_length(const char *word)
{
	size_t length = strlen(word), name = strcspn(word, "=");

	if (word[0] == '-' && word[1] != '-' && length > 2 && announces_secret(word))
		return is_plain(word, 2) ? 2 : 0;
	if (!is_plain(word, name))
		return 0;
	return min(name + 1, length);
}

void redact_arguments(char text[REDACTED_SIZE], const char *words, size_t size)
{
	const char *end = words + size, *word = memchr(words, '\0', size);
	bool announced = false;
	size_t used = 0;

	text[0] = '\0';
	while (word && ++word < end) {
		const char *nul = memchr(word, '\0', end - word);
		size_t shown = nul && !announced ? safe_length(word) : 0;

		if (used + shown + 2 * sizeof(LEFT_OUT) >= REDACTED_SIZE) {
			nul = NULL;
			shown = 0;
		}
		used += snprintf(text + used, REDACTED_SIZE - used, "%s%.*s%s", used ? " " : "",
				 (int)shown, word, word + shown == nul ? "" : LEFT_OUT);
		announced = nul && announces_secret(word) && !strchr(word, '=');
		word = nul;
	}
}
