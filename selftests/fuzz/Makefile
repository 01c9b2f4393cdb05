# SPDX-License-Identifier: GPL-2.0-only
#
#   make                     the libFuzzer targets, in build/fuzz/
#   make run [T=NAME] [SECONDS=N]   each in turn; what they learn stays in build/fuzz/corpus/

CC := clang
override SANITIZE := 1
override CFLAGS := -O1 -g -fsanitize=fuzzer-no-link
include ../../tools/flags.mk

O ?= $(TOP_DIR)/build
OUT := $(O)/fuzz
Q := $(if $(V),,@)
MAKEFLAGS += --no-print-directory
SECONDS ?= 600

TARGETS := $(patsubst %_fuzz.c,%,$(wildcard *_fuzz.c))
# Only the code that the targets reach is built again.
REACHED := base/*.c trace/*.c output/escape.c io/*.c native/*.c import/*.c import/*/*.c \
	model/*.c analysis/filter.c analysis/rule.c analysis/shares.c \
	analysis/totals.c kernel/machine.c replay/changes.c
OBJECTS := $(patsubst $(TOOLS_DIR)/%.c,$(OUT)/obj/%.o,$(wildcard $(REACHED:%=$(TOOLS_DIR)/%)))

all: $(TARGETS:%=$(OUT)/%)

$(OUT)/libschedmon.a: FORCE
	@$(MAKE) -C ../../tools O=$(OUT) CC='$(CC)' SANITIZE=1 CFLAGS='$(CFLAGS)' \
		OBJECTS='$(OBJECTS)' -s $@

$(TARGETS:%=$(OUT)/%): $(OUT)/%: %_fuzz.c fuzz.c fuzz.h $(OUT)/libschedmon.a
	@printf '  %-7s %s\n' CC selftests/fuzz/$*
	$(Q)$(CC) $(TOOLS_CFLAGS) -fsanitize=fuzzer -o $@ $(filter-out %.h,$^) $(TOOLS_LDLIBS)

run: all
	@set -e; for target in $(or $(T),$(TARGETS)); do \
		mkdir -p $(OUT)/corpus/$$target; \
		$(OUT)/$$target -max_total_time=$(SECONDS) -max_len=4096 -timeout=20 -close_fd_mask=2 \
			-artifact_prefix=$(OUT)/$$target- $(OUT)/corpus/$$target seeds/$$target; \
	done

.PHONY: all run FORCE
.DELETE_ON_ERROR:
