# SPDX-License-Identifier: GPL-2.0-only
# make [O=dir] [SANITIZE=1] [WERROR=1] [V=1]
#      [NO_SQLITE=1] [NO_TRACECMD=1] [NO_PROTOBUF=1] [NO_NCURSES=1]
#      [NO_LIBDW=1]

include flags.mk

O ?= ../build
OBJ := $(O)/obj
Q := $(if $(V),,@)
say = $(if $(V),,@printf '  %-7s %s\n' $(1) $(patsubst $(OBJ)/%,%,$(2)))

VERSION := $(file < $(TOP_DIR)/VERSION)
MAIN := $(OBJ)/cli/main.o
OBJECTS := $(filter-out $(MAIN),$(patsubst %.c,$(OBJ)/%.o,$(wildcard */*.c */*/*.c)))

all: $(O)/schedmon $(O)/schedmon-replay $(O)/libschedmon.a

# A folder with generated or embedded files keeps their rules in a build.mk, and adds to OBJECTS.
-include $(wildcard */build.mk)

$(O)/schedmon: $(MAIN) $(O)/libschedmon.a
	$(call say,LINK,$@)
	$(Q)$(CC) -o $@ $^ $(TOOLS_LDLIBS)

$(O)/schedmon-replay: | $(O)/schedmon
	$(Q)ln -sf schedmon $@

$(O)/libschedmon.a: $(OBJECTS)
	$(call say,AR,$@)
	$(Q)rm -f $@ && $(AR) qcs $@ $^

$(MAIN): private TOOLS_CFLAGS += -DSCHEDMON_VERSION='"$(VERSION)"'
$(MAIN): $(wildcard $(TOP_DIR)/VERSION)

$(OBJ)/%.o: %.c $(OBJ)/flags flags.mk
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(TOOLS_CFLAGS) $(DEPFLAGS) -c -o $@ $<

# Rewritten only when it would change, so that new flags rebuild everything.
$(OBJ)/flags: export FLAGS = $(CC) $(filter-out -Werror,$(TOOLS_CFLAGS)) $(TOOLS_LDLIBS)
$(OBJ)/flags: FORCE
	@mkdir -p $(@D)
	@echo "$$FLAGS" | cmp -s - $@ || echo "$$FLAGS" > $@

clean:
	rm -rf $(OBJ) $(O)/schedmon $(O)/schedmon-replay $(O)/libschedmon.a

-include $(MAIN:.o=.d) $(OBJECTS:.o=.d)

.PHONY: all clean FORCE
.DELETE_ON_ERROR:
