# SPDX-License-Identifier: GPL-2.0-only

obj-m := schedmon.o
# In order: a file uses only those before it. selftests/tools/module_order_test.py checks that.
schedmon-y := $(addprefix module/, \
	clock.o tasks.o cgroups.o describe.o cpu.o emit.o cost.o hotplug.o tracepoints.o \
	readers.o trigger.o unwind.o stacks.o user_stacks.o sleeps.o \
	interrupts.o timers.o deadline.o reclaim.o \
	throttles.o quota.o scheduler.o lifecycle.o settings.o probes.o calibrate.o \
	stats.o recent.o control.o debugfs.o device.o stacks_device.o netlink.o main.o)

ccflags-y := -I$(src) -I$(obj) -DSCHEDMON_VERSION='"$(file < $(src)/VERSION)"'
# A kernel with CONFIG_WERROR would fail a user's build on a new compiler's warning.
ccflags-y += -Wno-error

# The probes run inside the scheduler, where a function tracer's hook is only a cost.
CFLAGS_REMOVE_module/interrupts.o := $(CC_FLAGS_FTRACE)
CFLAGS_REMOVE_module/quota.o := $(CC_FLAGS_FTRACE)
CFLAGS_REMOVE_module/scheduler.o := $(CC_FLAGS_FTRACE)
CFLAGS_REMOVE_module/sleeps.o := $(CC_FLAGS_FTRACE)
CFLAGS_REMOVE_module/stacks.o := $(CC_FLAGS_FTRACE)
CFLAGS_REMOVE_module/throttles.o := $(CC_FLAGS_FTRACE)
CFLAGS_REMOVE_module/unwind.o := $(CC_FLAGS_FTRACE)

quiet_cmd_features = CHECK   $@
      cmd_features = $(CONFIG_SHELL) $(src)/module/features.sh $< $(CC) $(NOSTDINC_FLAGS) \
	$(LINUXINCLUDE) -include $(srctree)/include/linux/compiler_types.h $(KBUILD_CPPFLAGS) \
	$(KBUILD_CFLAGS) -DMODULE -DKBUILD_MODNAME='"schedmon"' > $@

$(obj)/features.h: $(src)/module/features.c FORCE
	$(call if_changed,features)

$(addprefix $(obj)/, $(schedmon-y)): $(obj)/features.h
targets += features.h
