# SPDX-License-Identifier: GPL-2.0-only
# How to compile against the tools and link with libschedmon.a: TOOLS_CFLAGS and TOOLS_LDLIBS.

TOOLS_DIR := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))
TOP_DIR := $(abspath $(TOOLS_DIR)/..)
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

REQUIRED_PACKAGES := libarchive libkmod libnl-genl-3.0 libzstd zlib json-c

# Each of these defines HAVE_x if its packages are installed, unless NO_x=1 is given.
OPTIONAL := SQLITE TRACECMD PROTOBUF NCURSES LIBDW
SQLITE_PACKAGES := sqlite3
TRACECMD_PACKAGES := libtracecmd libtraceevent
PROTOBUF_PACKAGES := libprotobuf-c
NCURSES_PACKAGES := ncursesw
LIBDW_PACKAGES := libdw
NO_LIBDW ?= $(if $(filter /%,$(shell $(CC) -print-file-name=libiberty.a)),,1)
NO_PROTOBUF ?= $(if $(shell command -v protoc-c),,1)

installed = $(shell $(PKG_CONFIG) --exists $(1) && echo y)
FEATURES := $(foreach x,$(OPTIONAL),$(if $(NO_$(x)),,$(if $(call installed,$($(x)_PACKAGES)),$(x))))
PACKAGES := $(REQUIRED_PACKAGES) $(foreach x,$(FEATURES),$($(x)_PACKAGES))

ifeq ($(filter clean,$(MAKECMDGOALS))$(call installed,$(REQUIRED_PACKAGES)),)
$(error $(PKG_CONFIG) cannot find \
	$(strip $(foreach p,$(REQUIRED_PACKAGES),$(if $(call installed,$(p)),,$(p)))): \
	install the development packages)
endif

ifeq ($(SANITIZE),1)
SANITIZE_FLAGS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
endif

# The libraries' headers count as system headers, so that warnings are about our code alone.
PACKAGE_CFLAGS := $(filter -I%,$(shell $(PKG_CONFIG) --silence-errors --cflags $(PACKAGES)))

# A vector that is loaded from members that have just been stored stalls, on each event.
TOOLS_CFLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -pthread -fno-tree-slp-vectorize \
	-Wall -Wextra $(if $(WERROR),-Werror) -Wno-unused-parameter \
	-Wno-missing-field-initializers -Wmissing-prototypes -Wstrict-prototypes \
	-I$(TOOLS_DIR) -I$(TOP_DIR) $(PACKAGE_CFLAGS:-I%=-isystem %) \
	$(FEATURES:%=-DHAVE_%) $(SANITIZE_FLAGS) $(CPPFLAGS) $(CFLAGS)
TOOLS_LDLIBS := -pthread $(SANITIZE_FLAGS) $(LDFLAGS) -Wl,--as-needed \
	$(shell $(PKG_CONFIG) --silence-errors --libs $(PACKAGES)) -lm \
	$(if $(filter LIBDW,$(FEATURES)),-liberty)

# A dependency file names its object through $(OBJ), since that folder can be spelt in several ways.
DEPFLAGS = -MMD -MP -MT '$$(OBJ)/$*.o'
