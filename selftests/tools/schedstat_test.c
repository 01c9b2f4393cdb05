// SPDX-License-Identifier: GPL-2.0-only
/* The recorder's samples of /proc/schedstat, in each version of its format. */
#include "kselftest_harness.h"
#include "kernel/machine.h"

#define CPU_FIGURES	" 9 0 9 9 9 9 9 9 9\n"
/* Active balancing, exec, fork and wakeups. */
#define REST		" 9 9 9 9 9 9 9 9 9 9 9 9\n"

/* For each kind of idleness: attempts, balanced, failed, imbalance, gained, and three more. */
#define DOMAIN_15	" 1000 100 10 9 1 9 9 9 2000 200 20 9 2 9 9 9 4000 400 40 9 4 9 9 9" REST
/* The imbalance is four figures. */
#define DOMAIN_17	" 1000 100 10 9 9 9 9 1 9 9 9 2000 200 20 9 9 9 9 2 9 9 9"	\
			" 4000 400 40 9 9 9 9 4 9 9 9" REST

#define MACHINE(version, first, second)							\
	"version " #version "\ntimestamp 4294893000\n"					\
	"cpu0" CPU_FIGURES "domain0 " first "domain1 " second				\
	"cpu3" CPU_FIGURES "cpu70" CPU_FIGURES "domain0 " first

#define EXPECTED	"0: 14000 1400 140 14; 3: 0 0 0 0; 70: 7000 700 70 7; "

static const char *samples_of(const char *text)
{
	FILE *file = fmemopen((char *)text, strlen(text), "r");
	struct batch batch = {};
	struct batch_cursor cursor = { .batch = &batch };
	static char samples[256];
	char *end = samples;

	machine_parse_balance(file, &batch, 1);
	for (*end = '\0'; batch_next(&cursor);) {
		struct record_balance record;

		memcpy(&record, &cursor.record, sizeof(record));
		end += sprintf(end, "%u: %llu %llu %llu %llu; ", record.head.info,
			       record.balance.attempts, record.balance.balanced,
			       record.balance.failed, record.balance.tasks_pulled);
	}
	batch_free(&batch);
	fclose(file);
	return samples;
}

TEST(version_15)
{
	EXPECT_STREQ(EXPECTED, samples_of(MACHINE(15, "03" DOMAIN_15, "ff,ffffffff" DOMAIN_15)));
}

/* Only the order of the three kinds changed. */
TEST(version_16)
{
	EXPECT_STREQ(EXPECTED, samples_of(MACHINE(16, "03" DOMAIN_15, "ff,ffffffff" DOMAIN_15)));
}

TEST(version_17_names_its_domains)
{
	EXPECT_STREQ(EXPECTED, samples_of(MACHINE(17, "SMT 03" DOMAIN_17, "MC 0f" DOMAIN_17)));
}

TEST(other_versions_are_not_guessed_at)
{
	EXPECT_STREQ("", samples_of(MACHINE(14, "03" DOMAIN_15, "0f" DOMAIN_15)));
	EXPECT_STREQ("", samples_of(MACHINE(18, "SMT 03" DOMAIN_17, "MC 0f" DOMAIN_17)));
	EXPECT_STREQ("", samples_of("junk\n"));
}

TEST_HARNESS_MAIN
