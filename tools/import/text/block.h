/* SPDX-License-Identifier: GPL-2.0-only */
/* Parses a block of lines on two threads, and gives them in order. */
#ifndef IMPORT_TEXT_BLOCK_H
#define IMPORT_TEXT_BLOCK_H

#include "import/text/parse.h"

#define BLOCK_SIZE	(1 << 20)

struct block_parser *block_parser_new(void);
void block_parser_free(struct block_parser *parser);

/*
 * @text is up to BLOCK_SIZE bytes of whole lines with no NUL, and is followed by QUICK_SLACK more.
 * It must last until block_next() has returned NULL, or the parser is freed.
 */
void block_start(struct block_parser *parser, struct span text);
/* The line lasts until the next call. */
struct parsed_line *block_next(struct block_parser *parser);

#endif
