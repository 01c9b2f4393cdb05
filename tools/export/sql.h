/* SPDX-License-Identifier: GPL-2.0-only */
/* A trace as an SQLite database. Documentation/sql.rst describes its tables. */
#ifndef EXPORT_SQL_H
#define EXPORT_SQL_H

#include "analysis/filter.h"
#include "output/output.h"

struct database;

/*
 * Creates the empty tables, for the empty file at @path or a temporary one if that is NULL. @name
 * is for messages. With a @query, only the tables that it can read will be filled.
 */
struct database *database_create(const char *path, const char *name, const char *query);

/* Observes the filter's model, whose choice of tasks must be final. */
void database_attach(struct database *database, const struct filter *filter);

/* Once the model has finished. */
int database_fill(struct database *database);

/* Writes the bytes of a database that has no path. */
void database_dump(struct database *database, FILE *file);

/* Finds what faults it can in @query without running it. */
int database_check_query(struct database *database, const char *query);

/* Runs each statement, and prints the rows of the last. */
int database_query(struct database *database, const char *query, struct output *out);

/* After the model has been freed. It may be NULL. */
void database_free(struct database *database);

#endif
