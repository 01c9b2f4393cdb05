/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CLI_REPORT_FINDINGS_H
#define CLI_REPORT_FINDINGS_H

#include "analysis/why.h"
#include "output/output.h"

#define REPORT_FINDINGS	10

/* Members of the page's open JSON object, for report/page/findings.js. */
void print_report_findings(struct output *out, const struct why *why, const char *path);

#endif
