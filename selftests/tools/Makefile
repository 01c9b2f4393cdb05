# SPDX-License-Identifier: GPL-2.0-only
# The host's tests and the tools that they run, all under ASan and UBSan.

override SANITIZE := 1
CFLAGS ?= -O1 -g
include ../../tools/flags.mk

O ?= $(TOP_DIR)/build
TOOLS := $(O)/sanitize
OBJ := $(TOOLS)/obj/selftests
Q := $(if $(V),,@)
MAKEFLAGS += --no-print-directory

TESTS := $(patsubst %.c,%,$(wildcard *_test.c))
LIB_OBJECTS := $(patsubst %.c,$(OBJ)/%.o,$(wildcard lib/*.c))
OBJECTS := $(TESTS:%=$(OBJ)/%.o) $(LIB_OBJECTS)

all: $(TESTS) $(TOOLS)/libschedmon.a

$(TESTS): %: $(O)/selftests/tools/%

$(TOOLS)/libschedmon.a: FORCE
	@$(MAKE) -C ../../tools O=$(TOOLS) SANITIZE=1 CFLAGS='$(CFLAGS)'

$(OBJ)/libtest.a: $(LIB_OBJECTS)
	$(Q)rm -f $@ && $(AR) qcs $@ $^

$(O)/selftests/tools/%: $(OBJ)/%.o $(OBJ)/libtest.a $(TOOLS)/libschedmon.a
	@mkdir -p $(@D)
	$(Q)$(CC) -o $@ $^ $(TOOLS_LDLIBS)

# The harness declares a fixture's functions without prototypes, and compares any two types.
$(OBJ)/%_test.o: TOOLS_CFLAGS += -Wno-missing-prototypes -Wno-sign-compare

$(OBJ)/%.o: %.c ../../tools/flags.mk
	@printf '  %-7s %s\n' CC selftests/tools/$*.o
	@mkdir -p $(@D)
	$(Q)source=$$(../vm/kernel source) && \
		$(CC) $(TOOLS_CFLAGS) -isystem "$$source/kselftest" -I. $(DEPFLAGS) -c -o $@ $<

-include $(OBJECTS:.o=.d)

.PHONY: all FORCE $(TESTS)
.SECONDARY: $(OBJECTS)
.DELETE_ON_ERROR:
