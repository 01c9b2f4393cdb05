// SPDX-License-Identifier: GPL-2.0-only
#include <pthread.h>
#include <signal.h>

#include "base/array.h"
#include "import/text/block.h"

#define PART_SIZE	(32 << 10)
#define MAX_PARTS	(BLOCK_SIZE / PART_SIZE)
/* So that many short lines cannot take much memory. */
#define MAX_PART_LINES	1024

/* Either thread may take one, so the reader hardly waits for a helper that has no CPU. */
struct part {
	struct span text;		/* that is yet to be parsed */
	ARRAY(struct parsed_line) lines;
	bool parsed;
};

struct block_parser {
	struct part parts[MAX_PARTS];
	/* Of the next line to give. */
	size_t nr_opened;
	struct parsed_line *next, *end;

	pthread_mutex_t lock;		/* of the rest, and of each part's @parsed */
	pthread_cond_t changed;
	size_t nr_parts, nr_taken;
	bool has_helper, stopping;
	pthread_t helper;
};

static void parse_part(struct part *part)
{
	struct span text = part->text;
	size_t nr = 0;

	for (; span_size(text) && nr < MAX_PART_LINES; nr++) {
		struct span line = { text.start, memchr(text.start, '\n', span_size(text)) };

		text.start = line.end + 1;
		span_take(&line, BYTE_ORDER_MARK);
		while (span_take_last(&line, "\r"))
			;
		array_reserve(&part->lines, nr + 1);
		part->lines.items[nr].line = line;
		text_parse_quickly(&part->lines.items[nr]);
	}
	part->lines.nr = nr;
	part->text = text;
}

/* With the lock held. Parses a part if one is left, and otherwise waits for a change. */
static void work_or_wait(struct block_parser *parser)
{
	struct part *part = parser->parts + parser->nr_taken;

	if (parser->nr_taken == parser->nr_parts) {
		pthread_cond_wait(&parser->changed, &parser->lock);
		return;
	}
	parser->nr_taken++;
	pthread_mutex_unlock(&parser->lock);
	parse_part(part);
	pthread_mutex_lock(&parser->lock);
	part->parsed = true;
	pthread_cond_signal(&parser->changed);
}

static void *help(void *context)
{
	struct block_parser *parser = context;

	pthread_mutex_lock(&parser->lock);
	while (!parser->stopping)
		work_or_wait(parser);
	pthread_mutex_unlock(&parser->lock);
	return NULL;
}

/* Signals are for the thread that called. If no other can be had, that does all the work. */
static void start_helper(struct block_parser *parser)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	parser->has_helper = !pthread_create(&parser->helper, NULL, help, parser);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void block_start(struct block_parser *parser, struct span text)
{
	size_t nr = 0;

	pthread_mutex_lock(&parser->lock);
	for (; span_size(text); nr++) {
		const char *end = text.start + min(span_size(text), (size_t)PART_SIZE) - 1;

		end = memchr(end, '\n', text.end - end) + 1;
		parser->parts[nr].text = (struct span){ text.start, end };
		parser->parts[nr].parsed = false;
		text.start = end;
	}
	parser->nr_parts = nr;
	parser->nr_taken = 0;
	parser->nr_opened = 0;
	pthread_cond_signal(&parser->changed);
	pthread_mutex_unlock(&parser->lock);
	if (!parser->has_helper && nr > MAX_PARTS / 2)
		start_helper(parser);
}

static bool open_part(struct block_parser *parser)
{
	struct part *part = parser->parts + parser->nr_opened;

	if (parser->nr_opened && span_size(part[-1].text)) {
		parse_part(--part);
	} else {
		if (parser->nr_opened == parser->nr_parts)
			return false;
		parser->nr_opened++;
		pthread_mutex_lock(&parser->lock);
		while (!part->parsed)
			work_or_wait(parser);
		pthread_mutex_unlock(&parser->lock);
	}
	parser->next = part->lines.items;
	parser->end = parser->next + part->lines.nr;
	return true;
}

struct parsed_line *block_next(struct block_parser *parser)
{
	return parser->next != parser->end || open_part(parser) ? parser->next++ : NULL;
}

struct block_parser *block_parser_new(void)
{
	struct block_parser *parser = xzalloc(sizeof(*parser));

	pthread_mutex_init(&parser->lock, NULL);
	pthread_cond_init(&parser->changed, NULL);
	return parser;
}

void block_parser_free(struct block_parser *parser)
{
	pthread_mutex_lock(&parser->lock);
	parser->stopping = true;
	pthread_cond_signal(&parser->changed);
	pthread_mutex_unlock(&parser->lock);
	if (parser->has_helper)
		pthread_join(parser->helper, NULL);
	for (size_t i = 0; i < MAX_PARTS; i++)
		array_free(&parser->parts[i].lines);
	free(parser);
}
