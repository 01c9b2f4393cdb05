# SPDX-License-Identifier: GPL-2.0-only

obj-m := schedmon.o
schedmon-y := $(addprefix module/, \
	calibrate.o cgroups.o clock.o control.o cost.o cpu.o debugfs.o describe.o device.o emit.o \
	lifecycle.o main.o netlink.o probes.o readers.o recent.o settings.o stats.o tasks.o \
	throttle.o tracepoints.o trigger.o)

ccflags-y := -I$(src) -I$(obj) -DSCHEDMON_VERSION='"$(file < $(src)/VERSION)"'
# A kernel with CONFIG_WERROR would fail a user's build on a new compiler's warning.
ccflags-y += -Wno-error

# The probes run inside the scheduler, where a function tracer's hook is only a cost.
CFLAGS_REMOVE_module/probes.o := $(CC_FLAGS_FTRACE)

quiet_cmd_features = CHECK   $@
      cmd_features = $(CONFIG_SHELL) $(src)/module/features.sh $< $(CC) $(NOSTDINC_FLAGS) \
	$(LINUXINCLUDE) -include $(srctree)/include/linux/compiler_types.h $(KBUILD_CPPFLAGS) \
	$(KBUILD_CFLAGS) -DMODULE -DKBUILD_MODNAME='"schedmon"' > $@

$(obj)/features.h: $(src)/module/features.c FORCE
	$(call if_changed,features)

$(addprefix $(obj)/, $(schedmon-y)): $(obj)/features.h
targets += features.h
