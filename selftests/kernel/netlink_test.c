// SPDX-License-Identifier: GPL-2.0-only
/* The netlink family, spoken to byte by byte as uapi/netlink.h describes it. */
#include <dirent.h>
#include <fcntl.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "lib/harness.h"
#include "../tools/lib/random.h"

static struct nl_sock *sock;
static int family, group;

/* What the last request got. */
static struct {
	ARRAY(struct nlmsghdr *) messages;
	int reads;
	char why[256];		/* the extended ack */
} answer;

static void connect_to_module(void)
{
	int on = 1;

	need_module();
	sock = nl_socket_alloc();
	must(!genl_connect(sock), "connect");
	family = genl_ctrl_resolve(sock, SCHEDMON_GENL_NAME);
	group = genl_ctrl_resolve_grp(sock, SCHEDMON_GENL_NAME, SCHEDMON_GENL_GROUP_CONFIG);
	must(family > 0 && group > 0, "resolve");
	/* The kernel sizes a dump's pages by the largest read so far, and libnl's are large. */
	nl_close(sock);
	must(!genl_connect(sock), "connect");
	setsockopt(nl_socket_get_fd(sock), SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on));
	setsockopt(nl_socket_get_fd(sock), SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on));
}

static struct nl_msg *request(int command, int flags)
{
	struct nl_msg *message = nlmsg_alloc();

	genlmsg_put(message, NL_AUTO_PORT, NL_AUTO_SEQ, family, 0, flags, command, 1);
	return message;
}

static struct nl_msg *with_u32(struct nl_msg *message, int attr, u32 value)
{
	nla_put_u32(message, attr, value);
	return message;
}

/* Returns the errno of the answer. */
static int ask(struct nl_msg *message)
{
	static char buffer[8192] __attribute__((__aligned__(8)));

	memset(&answer, 0, sizeof(answer));
	must(nl_send_auto(sock, message) > 0, "send");
	nlmsg_free(message);
	for (;;) {
		int size = recv(nl_socket_get_fd(sock), buffer, sizeof(buffer), 0);

		must(size > 0, "receive");
		answer.reads++;
		for (struct nlmsghdr *h = (void *)buffer; nlmsg_ok(h, size);
		     h = nlmsg_next(h, &size)) {
			struct nlattr *why = NULL;

			if (h->nlmsg_type == family) {
				array_push(&answer.messages, xmemdup(h, h->nlmsg_len));
				continue;
			}
			if (h->nlmsg_type == NLMSG_ERROR)
				why = nlmsg_find_attr(h, sizeof(struct nlmsgerr),
						      NLMSGERR_ATTR_MSG);
			if (why)
				nla_strlcpy(answer.why, why, sizeof(answer.why));
			return -*(int *)nlmsg_data(h);
		}
	}
}

/* A copy, since an attribute is not aligned for what it holds. */
static void *attr_of(size_t index, int attr)
{
	struct nlattr *found = nlmsg_find_attr(answer.messages.items[index], GENL_HDRLEN, attr);

	must(found, "find an attribute");
	return xmemdup(nla_data(found), nla_len(found));
}

static u32 setting(int attr)
{
	must(!ask(request(SCHEDMON_CMD_GET_CONFIG, 0)), "get the settings");
	return *(u32 *)attr_of(0, attr);
}

static struct nl_msg *change(int attr, u32 value)
{
	return with_u32(request(SCHEDMON_CMD_SET_CONFIG, 0), attr, value);
}

TEST(settings_come_from_the_parameters_and_can_be_changed)
{
	load_module("buffer_kb=100 cost_sample=7 budget_ppm=900000");
	connect_to_module();
	EXPECT_EQ(128, setting(SCHEDMON_A_BUFFER_KB));
	EXPECT_EQ(7, setting(SCHEDMON_A_COST_SAMPLE));
	EXPECT_EQ(900000, setting(SCHEDMON_A_BUDGET_PPM));
	EXPECT_EQ(0, ask(with_u32(change(SCHEDMON_A_BUDGET_PPM, 0), SCHEDMON_A_ENABLE, 0)));
	EXPECT_EQ(0, setting(SCHEDMON_A_BUDGET_PPM));
	EXPECT_EQ(0, setting(SCHEDMON_A_ENABLE));
	EXPECT_EQ(7, setting(SCHEDMON_A_COST_SAMPLE));
	load_module("");
}

/* Linux 6.1 gives a dump no way to, until it has started. */
static bool dumps_say_why(void)
{
	struct utsname system;

	uname(&system);
	return strverscmp(system.release, "6.12") > 0;
}

TEST(a_bad_request_changes_nothing_and_says_why)
{
	struct nl_msg *requests[7];
	u32 sample;

	connect_to_module();
	sample = setting(SCHEDMON_A_COST_SAMPLE);
	requests[0] = with_u32(change(SCHEDMON_A_COST_SAMPLE, 9), SCHEDMON_A_ENABLE, 2);
	requests[1] = change(SCHEDMON_A_COST_SAMPLE, 0);
	requests[2] = change(SCHEDMON_A_BUDGET_PPM, SCHEDMON_MAX_BUDGET_PPM + 1);
	requests[3] = change(SCHEDMON_A_BUFFER_KB, 64);
	requests[4] = request(SCHEDMON_CMD_SET_CONFIG, 0);
	nla_put_u16(requests[4], SCHEDMON_A_COST_SAMPLE, 9);
	requests[5] = request(SCHEDMON_CMD_GET_RECORDS, NLM_F_DUMP);
	requests[6] = with_u32(request(SCHEDMON_CMD_GET_RECORDS, NLM_F_DUMP), SCHEDMON_A_CPU,
			       U32_MAX);
	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		EXPECT_NE(0, ask(requests[i])) TH_LOG("request %zu", i);
		if (i < 5 || dumps_say_why())
			EXPECT_STRNE("", answer.why) TH_LOG("request %zu", i);
	}
	EXPECT_EQ(EINVAL, ask(with_u32(request(SCHEDMON_CMD_GET_STATS, 0), SCHEDMON_A_CPU, 0)));
	EXPECT_EQ(EOPNOTSUPP, ask(request(200, 0)));
	EXPECT_EQ(sample, setting(SCHEDMON_A_COST_SAMPLE));
}

TEST(random_requests_are_all_answered)
{
	u64 random = 1;
	int refused = 0;

	connect_to_module();
	for (int i = 0; i < 600; i++) {
		struct nl_msg *message = request(random_below(&random, 8), i % 2 ? NLM_F_DUMP : 0);
		u32 words[4] = { random_below(&random, 12) | random_below(&random, 20) << 16,
				 random_u64(&random) | 2, random_u64(&random) };

		nlmsg_append(message, words, 1 + random_below(&random, sizeof(words)), 0);
		refused += !!ask(message);
	}
	EXPECT_GT(refused, 500);
	load_module("");
}

static void *rest(void *unused)
{
	pause();
	return NULL;
}

TEST(the_task_dump_has_each_thread_once_over_many_pages)
{
	DIR *tasks;
	struct dirent *entry;

	connect_to_module();
	for (int i = 0; i < 150; i++)
		ASSERT_EQ(0, pthread_create(&(pthread_t){ 0 }, NULL, rest, NULL));
	ASSERT_EQ(0, ask(request(SCHEDMON_CMD_GET_TASKS, NLM_F_DUMP)));
	EXPECT_GT(answer.reads, 2);

	for (tasks = opendir("/proc/self/task"); (entry = readdir(tasks));) {
		int found = 0;

		for (size_t i = 0; i < answer.messages.nr; i++) {
			struct schedmon_identity *task = attr_of(i, SCHEDMON_A_RECORDS);

			found += task->head.tid == (u32)atoi(entry->d_name) &&
				 task->pid == (u32)getpid() && !strcmp(task->name, "netlink_test");
			free(task);
		}
		ASSERT_EQ(entry->d_name[0] != '.', found);
	}
}

#define NR_CGROUPS	120

static char *cgroup_path(int number)
{
	return xasprintf("/sys/fs/cgroup/netlink-test-with-a-name-that-fills-pages-%d", number);
}

TEST(the_cgroup_dump_has_each_once_and_may_be_abandoned_while_they_are_removed)
{
	int found = 0;

	connect_to_module();
	for (int i = 0; i < NR_CGROUPS; i++)
		ASSERT_EQ(0, mkdir(cgroup_path(i), 0755));
	EXPECT_EQ(0, ask(request(SCHEDMON_CMD_GET_CGROUPS, NLM_F_DUMP)));
	EXPECT_GT(answer.reads, 2);
	for (size_t i = 0; i < answer.messages.nr; i++)
		found += !!strstr(((struct schedmon_cgroup *)attr_of(i, SCHEDMON_A_RECORDS))->path,
				  "/netlink-test");
	EXPECT_EQ(NR_CGROUPS, found);

	/* The kernel fills the first page at once, and then holds its place. */
	nl_send_auto(sock, request(SCHEDMON_CMD_GET_CGROUPS, NLM_F_DUMP));
	for (int i = 0; i < NR_CGROUPS; i++)
		EXPECT_EQ(0, rmdir(cgroup_path(i)));
	EXPECT_GT(recv(nl_socket_get_fd(sock), xmalloc(8192), 8192, 0), 0);
	nl_socket_free(sock);
}

TEST(the_record_dump_gives_the_blocks_of_the_mapped_ring)
{
	struct nl_msg *from_last;
	struct device *device;
	struct ring *ring;
	u64 head;

	load_module("buffer_kb=64");
	connect_to_module();
	ASSERT_EQ(0, system("relay 2 batch 4000 1 > /dev/null"));
	ASSERT_EQ(0, ask(change(SCHEDMON_A_ENABLE, 0)));
	device = device_open(false);
	ring = &device->rings.items[0];
	head = ring_head(ring);

	ASSERT_EQ(0,
		  ask(with_u32(request(SCHEDMON_CMD_GET_RECORDS, NLM_F_DUMP), SCHEDMON_A_CPU, 0)));
	ASSERT_EQ(16, answer.messages.nr);
	for (u64 i = 0, seq = head - 15; i < 16; i++, seq++) {
		const struct schedmon_block *mapped =
			(void *)(ring->blocks + seq % 16 * ring->block_size);

		EXPECT_EQ(seq, *(u64 *)attr_of(i, SCHEDMON_A_SEQ));
		EXPECT_EQ(0, memcmp(mapped, attr_of(i, SCHEDMON_A_BLOCK), mapped->used));
	}
	from_last = with_u32(request(SCHEDMON_CMD_GET_RECORDS, NLM_F_DUMP), SCHEDMON_A_CPU, 0);
	nla_put_u64(from_last, SCHEDMON_A_SEQ, head);
	EXPECT_EQ(0, ask(from_last));
	EXPECT_EQ(1, answer.messages.nr);
	device_close(device);
	load_module("");
}

TEST(a_change_through_debugfs_is_multicast)
{
	struct nlmsghdr *message = xmalloc(4096);

	connect_to_module();
	ASSERT_EQ(0, nl_socket_add_membership(sock, group));
	for (u32 enable = 0; enable < 2; enable++) {
		write_file(DEBUGFS "enable", enable ? "1" : "0");
		ASSERT_GT(recv(nl_socket_get_fd(sock), message, 4096, MSG_DONTWAIT), 0);
		EXPECT_EQ(enable,
			  nla_get_u32(nlmsg_find_attr(message, GENL_HDRLEN, SCHEDMON_A_ENABLE)));
	}
}

static void expect_all_doors_shut(struct __test_metadata *_metadata)
{
	static const char *const files[] = {
		SCHEDMON_DEVICE, DEBUGFS "stats", DEBUGFS "cost", DEBUGFS "latency",
		DEBUGFS "trace",
		DEBUGFS "enable", DEBUGFS "reset", DEBUGFS "per_cpu/cpu0/trace",
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		for (int mode = O_RDONLY; mode <= O_WRONLY; mode++) {
			EXPECT_EQ(-1, open(files[i], mode)) TH_LOG("%s", files[i]);
			EXPECT_TRUE(errno == EACCES || errno == EPERM);
		}
	}
	connect_to_module();
	for (int command = SCHEDMON_CMD_GET_CONFIG; command <= SCHEDMON_CMD_GET_STATS; command++)
		EXPECT_EQ(EPERM, ask(request(command, 0)));
	EXPECT_NE(NULL, strstr(answer.why, "CAP_SYS_ADMIN"));
	for (int command = SCHEDMON_CMD_GET_STATS; command <= SCHEDMON_CMD_GET_RECORDS; command++)
		EXPECT_EQ(EPERM, ask(request(command, NLM_F_DUMP)));
}

TEST(an_unprivileged_user_is_refused_at_all_three_doors)
{
	need_module();
	become_nobody();
	expect_all_doors_shut(_metadata);
	EXPECT_NE(0, nl_socket_add_membership(sock, group));
}

TEST(so_is_root_of_a_user_namespace)
{
	need_module();
	become_root_of_user_namespace();
	expect_all_doors_shut(_metadata);
}

TEST_HARNESS_MAIN
