// SPDX-License-Identifier: GPL-2.0-only
#include "base/map.h"
#include "kselftest_harness.h"
#include "model/cgroup_name.h"

#define ID	"5be1c09a77aa01fe0d94f3c2e8b67d155be1c09a77aa01fe0d94f3c2e8b67d15"
#define UID	"3f2a9c1e-7b44-4d0a-9e51-c2d8a6f0b713"
#define UID_	"3f2a9c1e_7b44_4d0a_9e51_c2d8a6f0b713"
#define HASH	"0123456789abcdef0123456789abcdef"
#define POD	"/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod" UID_ ".slice"
#define USER(n)	"/user.slice/user-" #n ".slice/user@" #n ".service"

static const struct {
	const char *path, *pod_uid, *container_id, *unit, *short_form;
} layouts[] = {
	{ POD, UID, "", "", "pod3f2a9c1e" },
	{ POD "/cri-containerd-" ID ".scope", UID, ID, "", "pod3f2a9c1e/5be1c09a77aa" },
	{ POD "/crio-conmon-" ID ".scope", UID, "", "crio-conmon-" ID ".scope",
	  "pod3f2a9c1e/conmon-5be1c09a77aa" },
	{ "/kubepods/besteffort/pod" UID "/" ID, UID, ID, "", "pod3f2a9c1e/5be1c09a77aa" },
	{ "/kubepods/pod" HASH "/crio-" ID, HASH, ID, "", "pod01234567/5be1c09a77aa" },
	{ "/system.slice/containerd.service/kubepods-pod" UID_ ".slice:cri-containerd:" ID, UID, ID,
	  "", "5be1c09a77aa" },
	{ "/docker/" ID, "", ID, "", "5be1c09a77aa" },
	{ "/system.slice/docker-" ID ".scope", "", ID, "", "5be1c09a77aa" },
	{ USER(1000) "/user.slice/libpod-" ID ".scope/container", "", ID, "",
	  "5be1c09a77aa/container" },
	{ "/system.slice/system-getty.slice/a\\x2db.service", "", "", "a\\x2db.service",
	  "a\\x2db.service" },
	{ "/system.slice/cron.service", "", "", "cron.service", "/system.slice/cron.service" },
	{ "/podcasts/of/a/very/great/length/indeed", "", "", "",
	  "/podcasts/of/a/very/great/length/indeed" },
	{ "/", "", "", "", "/" },
};

TEST(each_layout_gives_its_owner_and_a_short_form_that_chooses_it)
{
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		struct cgroup_owner owner = cgroup_owner(layouts[i].path);
		char text[CGROUP_SHORT_SIZE];

		EXPECT_STREQ(layouts[i].pod_uid, owner.pod_uid);
		EXPECT_STREQ(layouts[i].container_id, owner.container_id);
		EXPECT_STREQ(layouts[i].unit, owner.unit);
		EXPECT_STREQ(layouts[i].short_form,
			     path_short_form(text, layouts[i].path, &(struct map){}));
		EXPECT_TRUE(cgroup_is(layouts[i].short_form, layouts[i].path));
	}
}

TEST(ids_and_globs_match_and_paths_stay_at_the_root)
{
	const char *path = POD "/cri-containerd-" ID ".scope";

	EXPECT_TRUE(cgroup_matches(UID, path));
	EXPECT_TRUE(cgroup_is(ID, path));
	EXPECT_TRUE(cgroup_is("pod3f*/5be*", path));
	EXPECT_FALSE(cgroup_is("pod3f2a9c1e", path));
	EXPECT_FALSE(cgroup_matches("pod3f2a9c1f", path));
	EXPECT_FALSE(cgroup_matches("/pod3f2a9c1e", path));
	EXPECT_FALSE(cgroup_matches("web", "/svc/web"));
	EXPECT_FALSE(cgroup_is("/", "/svc"));
}

TEST(a_short_form_grows_until_only_one_cgroup_has_it)
{
	static char first[] = USER(1000) "/dbus.service", second[] = USER(1001) "/dbus.service";
	static char pod[] = POD, twin[] = "/kubepods/pod3f2a9c1e-0000-4d0a-9e51-c2d8a6f0b713";
	char text[CGROUP_SHORT_SIZE];
	struct map paths = {};

	map_put(&paths, 1, first);
	map_put(&paths, 2, pod);
	EXPECT_STREQ("dbus.service", path_short_form(text, first, &paths));
	map_put(&paths, 3, second);
	map_put(&paths, 4, twin);
	EXPECT_STREQ("user@1000.service/dbus.service", path_short_form(text, first, &paths));
	EXPECT_STREQ("kubepods-burstable.slice/pod3f2a9c1e", path_short_form(text, pod, &paths));
	EXPECT_STREQ(twin, path_short_form(text, twin, &paths));
	map_free(&paths);
}

TEST_HARNESS_MAIN
