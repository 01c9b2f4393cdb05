/* SPDX-License-Identifier: GPL-2.0-only */
/* The HTML around a report's data. Call these in order, with a JSON document between each two. */
#ifndef VIEWS_REPORT_PAGE_H
#define VIEWS_REPORT_PAGE_H

#include "output/output.h"
#include "views/report/track.h"

/* page/page.html with its style and scripts, as the build has put them together. */
extern const char page_template[];

struct output page_begin_why(FILE *file);
struct output page_begin_data(FILE *file);
void page_end(FILE *file, struct track *const *tracks, size_t nr_tracks);

#endif
