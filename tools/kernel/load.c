// SPDX-License-Identifier: GPL-2.0-only
#include <libkmod.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/error.h"
#include "kernel/load.h"

#define MODULE_NAME	"schedmon"

bool module_is_loaded(void)
{
	return !access("/sys/module/" MODULE_NAME, F_OK);
}

int pr_module_not_loaded(void)
{
	return pr_err("the module is not loaded (run 'modprobe schedmon' or 'insmod schedmon.ko')");
}

static int report_not_installed(const char *release)
{
	char *headers = xasprintf("/lib/modules/%s/build/Makefile", release);
	bool have_headers = !access(headers, F_OK);

	free(headers);
	if (have_headers)
		return pr_err("the module is not installed for Linux %s (%s)", release,
			      "install schedmon-dkms, or run 'make module' and "
			      "'insmod schedmon.ko'");
	return pr_err("the module is not installed for Linux %s, %s (install linux-headers-%s, %s)",
		      release, "whose headers are missing", release, "then schedmon-dkms");
}

/* Returns the release that @module was built for, which the caller frees, or NULL. */
static char *built_for(struct kmod_module *module)
{
	struct kmod_list *list = NULL, *entry;
	char *release = NULL;

	kmod_module_get_info(module, &list);
	kmod_list_foreach(entry, list) {
		const char *value = kmod_module_info_get_value(entry);

		if (!release && !strcmp(kmod_module_info_get_key(entry), "vermagic"))
			release = xcheck(strndup(value, strcspn(value, " ")));
	}
	kmod_module_info_free_list(list);
	return release;
}

static bool locked_down(void)
{
	FILE *file = fopen("/sys/kernel/security/lockdown", "re");
	char modes[64] = "";
	bool locked;

	if (!file)
		return false;
	locked = fgets(modes, sizeof(modes), file) && !strstr(modes, "[none]");
	fclose(file);
	return locked;
}

static int report_refusal(struct kmod_module *module, int err, const char *release)
{
	const char *path = kmod_module_get_path(module);
	char *other = built_for(module);

	if (err == EPERM && geteuid())
		pr_err("cannot load the module: permission denied (run as root)");
	else if (other && strcmp(other, release))
		pr_err("%s was built for Linux %s, and this is %s (build it again for this kernel)",
		       path, other, release);
	else if (err == EKEYREJECTED || err == ENOKEY || (err == EPERM && locked_down()))
		pr_err("%s is not signed by a key that the kernel trusts, %s (%s)", path,
		       "as Secure Boot and lockdown require",
		       "enrol the DKMS key: mokutil --import /var/lib/dkms/mok.pub, then reboot");
	else
		pr_err("cannot load %s: %s (dmesg may say more)", path, errno_text(err));
	free(other);
	return -1;
}

int module_load(void)
{
	struct kmod_ctx *context = xcheck(kmod_new(NULL, NULL));
	struct kmod_module *module;
	struct utsname system;
	int err;

	uname(&system);
	kmod_set_log_priority(context, 0);
	if (kmod_module_new_from_name(context, MODULE_NAME, &module))
		out_of_memory();
	if (!kmod_module_get_path(module)) {
		err = report_not_installed(system.release);
	} else {
		err = kmod_module_probe_insert_module(module, 0, NULL, NULL, NULL, NULL);
		if (err)
			err = report_refusal(module, err < 0 ? -err : EINVAL, system.release);
		else
			pr_info("loaded the module; it stays loaded until 'rmmod schedmon'");
	}
	kmod_module_unref(module);
	kmod_unref(context);
	return err;
}
