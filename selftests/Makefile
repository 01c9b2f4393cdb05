# SPDX-License-Identifier: GPL-2.0-only
#
#   make             the kernel tests and their workloads
#   make arm64       the same and the tools, for the arm64 guest
#   make run_tests   runs them on THIS machine's kernel, as root; T=PATTERN picks some

include ../tools/flags.mk

O ?= $(TOP_DIR)/build
OBJ := $(O)/obj/selftests
Q := $(if $(V),,@)
MAKEFLAGS += --no-print-directory

SOURCES := $(wildcard kernel/*_test.c workloads/*.c bench/*.c)
LIB_OBJECTS := $(patsubst %.c,$(OBJ)/%.o,$(wildcard kernel/lib/*.c))
OBJECTS := $(SOURCES:%.c=$(OBJ)/%.o) $(LIB_OBJECTS)

all: $(SOURCES:%.c=$(O)/selftests/%) $(O)/libschedmon.a

$(O)/libschedmon.a: FORCE
	@$(MAKE) -C ../tools O=$(O)

$(O)/selftests/kernel/%: $(OBJ)/kernel/%.o $(LIB_OBJECTS) $(O)/libschedmon.a
	@mkdir -p $(@D)
	$(Q)$(CC) -o $@ $^ $(TOOLS_LDLIBS)

$(O)/selftests/workloads/%: $(OBJ)/workloads/%.o $(O)/libschedmon.a
	@mkdir -p $(@D)
	$(Q)$(CC) -o $@ $^ $(TOOLS_LDLIBS)

$(O)/selftests/bench/%: $(OBJ)/bench/%.o $(O)/libschedmon.a
	@mkdir -p $(@D)
	$(Q)$(CC) -o $@ $^ $(TOOLS_LDLIBS)

# The harness declares a fixture's functions without prototypes.
$(OBJ)/kernel/%_test.o: TOOLS_CFLAGS += -Wno-missing-prototypes

$(OBJ)/%.o: %.c ../tools/flags.mk
	@printf '  %-7s %s\n' CC selftests/$*.o
	@mkdir -p $(@D)
	$(Q)source=$$(vm/kernel source) && \
		$(CC) $(TOOLS_CFLAGS) -isystem "$$source/kselftest" -Ikernel $(DEPFLAGS) -c -o $@ $<

arm64:
	+@root=$$(vm/kernel arm64)/userland && \
	PKG_CONFIG_SYSROOT_DIR=$$root PKG_CONFIG_LIBDIR=$$root/usr/lib/aarch64-linux-gnu/pkgconfig \
		$(MAKE) O=$(O)/arm64 AR=aarch64-linux-gnu-ar \
		CC="aarch64-linux-gnu-gcc --sysroot=$$root" NO_PROTOBUF=1

run_tests: all
	@[ -n "$$SCHEDMON_KO" ] || $(MAKE) -C .. module
	@./run --here '$(T)'

-include $(OBJECTS:.o=.d)

.PHONY: all arm64 run_tests FORCE
.SECONDARY: $(OBJECTS)
.DELETE_ON_ERROR:
