/* SPDX-License-Identifier: GPL-2.0-only */
/* The lines of the function_graph tracer, which prints events as comments among the calls. */
#ifndef IMPORT_TEXT_GRAPH_H
#define IMPORT_TEXT_GRAPH_H

#include "import/text/header.h"

/* As text_parse_header(). Only lines that start with their time (funcgraph-abstime) are taken. */
bool graph_parse_header(struct span line, struct text_header *header, struct tracepoint *point);
/* One of the three lines that it draws where the task changes. */
bool graph_is_divider(struct span line);
bool graph_holds_switch(struct span line);

#endif
