/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts of the SQL export share. */
#ifndef EXPORT_SQL_INTERNAL_H
#define EXPORT_SQL_INTERNAL_H

#include <sqlite3.h>

#include "analysis/totals.h"
#include "export/sql.h"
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

/* As in Perfetto, the idle tasks of all CPUs are one thread. */
#define IDLE_UTID	0
#define NO_UTID		U32_MAX

/* A slice, gap, wait or sleep. There are millions, so it is small. */
struct span {
	u64 start_ns, length_ns;
	u32 utid;
	u32 waker_utid;
	u16 cpu;
	s16 prio;
	u8 status;			/* enum task_status */
	u8 state;			/* enum task_state: after a slice, or before the others */
	u8 policy;
	u8 context;			/* enum wake_context */
};

struct wait_row {
	struct span span;
	struct causes causes;
	u8 origin;
	bool open;
};

struct blame_row {
	u32 utid, blamed_utid;
	u64 ns;
};

struct migration_row {
	u64 time_ns;
	u32 utid;
	u16 from, to;
};

struct throttle_row {
	struct span span;
	u64 cgroup_id;
};

struct cost_row {
	u64 time_ns;
	struct event_cost cost;
};

/* The model reports an interval when it ends: these are kept to be sorted by their starts. */
struct rows {
	struct observer observer;
	const struct filter *filter;
	unsigned int needs;
	struct totals totals;
	ARRAY(struct span) slices, states, gaps;
	ARRAY(struct wait_row) waits;
	ARRAY(struct migration_row) migrations;
	ARRAY(struct throttle_row) throttles;
	ARRAY(struct cost_row) costs;
	ARRAY(struct blame_row) blame;
};

void rows_attach(struct rows *rows, const struct filter *filter, unsigned int needs);
void rows_free(struct rows *rows);

/* Takes the cells of a table, row after row. */
struct inserter;

void put_null(struct inserter *to);
void put_number(struct inserter *to, s64 value);
/* Both take NULL for null. The first needs a constant, and the second takes anyone's bytes. */
void put_word(struct inserter *to, const char *word);
void put_name(struct inserter *to, const char *bytes);

static inline void put_number_if(struct inserter *to, bool known, s64 value)
{
	if (known)
		put_number(to, value);
	else
		put_null(to);
}

struct sql_table {
	const char *name;
	const char *definition;		/* what follows the name in CREATE TABLE or CREATE VIEW */
	unsigned int needs;
	void (*fill)(struct inserter *to, const struct rows *rows);
	const char *view_of;		/* instead of @fill: the table that it shows */
};

/* Ends with an empty entry. */
extern const struct sql_table sql_tables[];

struct database {
	sqlite3 *db;
	const char *name;
	const char *query;
	struct rows rows;
};

#endif
