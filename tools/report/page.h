/* SPDX-License-Identifier: GPL-2.0-only */
/* The HTML around a report's data. Between these two calls, write one JSON document. */
#ifndef REPORT_PAGE_H
#define REPORT_PAGE_H

#include "output/output.h"
#include "report/track.h"

/* page/page.html with its style and scripts, as the build has put them together. */
extern const char page_template[];

struct output page_begin(FILE *file);
void page_end(FILE *file, struct track *const *tracks, size_t nr_tracks);

#endif
