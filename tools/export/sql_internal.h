/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts of the SQL export share. */
#ifndef EXPORT_SQL_INTERNAL_H
#define EXPORT_SQL_INTERNAL_H

#include <sqlite3.h>

#include "analysis/totals.h"
#include "export/sql.h"
#include "export/sql_pages.h"
#include "io/spool.h"
#include "model/history.h"

/* What has to be collected while the trace is read. */
#define NEED_SLICES	BIT(0)
#define NEED_STATES	BIT(1)
#define NEED_WAITS	BIT(2)
#define NEED_BLAME	BIT(3)
#define NEED_MIGRATIONS	BIT(4)
#define NEED_THROTTLES	BIT(5)
#define NEED_GAPS	BIT(6)
#define NEED_COST	BIT(7)
#define NEED_TOTALS	BIT(8)
#define NEED_SEGMENTS	BIT(9)

/* As in Perfetto, the idle tasks of all CPUs are one thread. */
#define IDLE_UTID	0
#define NO_UTID		U32_MAX

/* When, where and whose a row is. There are millions, so the last two are packed into its key. */
struct interval_row {
	struct spool_key key;
	u64 length_ns;
};

#define row_start_ns(row)	((row)->key.first)
#define row_cpu(row)		((u16)((row)->key.second >> 32))
#define row_utid(row)		((u32)(row)->key.second)

struct slice_row {
	struct interval_row interval;
	s16 prio;
	u8 end_state;			/* enum task_state */
	u8 policy;
};

/* A slice, a wait or a sleep. */
struct state_row {
	struct interval_row interval;
	const struct site *site;
	u32 waker_utid;
	u8 status;			/* enum task_status */
	u8 state;			/* enum task_state: how it had left its CPU */
	u8 context;			/* enum wake_context */
	bool starts_at_wakeup;
};

struct wait_row {
	struct state_row state;
	struct causes causes;
	u8 origin;
	bool open;
};

struct segment_row {
	struct interval_row interval;
	const struct site *site;
	u64 object_id;			/* or, with @has_cgroup, the id of the one out of quota */
	u32 other_utid;			/* the waker of a sleep, or else the culprit */
	u8 reason;
	bool has_cgroup;
};

struct migration_row {
	struct spool_key key;		/* the time alone */
	u32 utid;
	u16 from, to;
};

struct throttle_row {
	struct interval_row interval;
	u64 cgroup_id;
};

struct cost_row {
	u64 time_ns;
	struct event_cost cost;
};

/* The last two are bare keys: { the two utids, ns }, and once summed { ~ns, the two utids }. */
enum {
	SLICES,
	STATES,
	GAPS,
	WAITS,
	SEGMENTS,
	MIGRATIONS,
	THROTTLES,
	BLAME_PARTS,
	BLAME,
	NR_SPOOLS
};

/* The model reports an interval when it ends: these are kept to be sorted by their starts. */
struct rows {
	struct observer observer;
	const struct filter *filter;
	unsigned int needs;
	struct totals totals;
	struct spool spools[NR_SPOOLS];
	ARRAY(struct cost_row) costs;
};

void rows_attach(struct rows *rows, const struct filter *filter, unsigned int needs);
/* Makes BLAME of BLAME_PARTS. */
void rows_sum_blame(struct rows *rows);
void rows_free(struct rows *rows);

struct sql_table {
	const char *name;
	const char *definition;		/* what follows the name in CREATE TABLE or CREATE VIEW */
	unsigned int needs;
	void (*fill)(struct inserter *to, struct rows *rows);
	const char *view_of;		/* instead of @fill: the table that it shows */
};

/* Ends with an empty entry. */
extern const struct sql_table sql_tables[];

struct database {
	sqlite3 *db;
	const char *name;
	const char *query;
	struct rows rows;
	u64 start_ns, end_ns, length_ns;

	bool temporary;
	struct sql_file file;
	u8 *bytes;			/* a temporary file, mapped once it is filled */
	u64 size;
};

#endif
