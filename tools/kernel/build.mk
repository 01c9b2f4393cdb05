# SPDX-License-Identifier: GPL-2.0-only

# The module's records have the numbers of the architecture that the tools are built for.
CALL_NAMES := $(OBJ)/kernel/call_names
OBJECTS += $(CALL_NAMES).o

$(CALL_NAMES).c: kernel/build.mk $(OBJ)/flags
	$(call say,GEN,$@)
	@mkdir -p $(@D)
	$(Q){ echo '#include <asm/unistd.h>'; \
	  echo '#include "kernel/names.h"'; \
	  echo 'const char *const call_names[SCHEDMON_NO_CALL + 1] = {'; \
	  echo '#include <asm/unistd.h>' | $(CC) -dM -E - | \
		sed -n -e '/__NR_\(syscalls\|arch_specific_syscall\) /d' \
			-e 's/^#define __NR_\([a-z0-9_]*\) .*/[__NR_\1] = "\1",/p'; \
	  echo '};'; } > $@

$(CALL_NAMES).o: $(CALL_NAMES).c
	$(call say,CC,$@)
	$(Q)$(CC) $(TOOLS_CFLAGS) $(DEPFLAGS) -c -o $@ $<
