# SPDX-License-Identifier: GPL-2.0-only

KDIR ?= /lib/modules/$(shell uname -r)/build

MAKEFLAGS += --no-print-directory

.PHONY: all module tools clean help

all: module tools

module: ## ./schedmon.ko, for the running kernel or the headers in KDIR=
	+@scripts/build-module $(KDIR) build/module
	@cp build/module/schedmon.ko .

tools: ## build/schedmon and build/schedmon-replay
	@$(MAKE) -C tools

clean: ## remove all that was built; cached kernels stay
	rm -rf build schedmon.ko

help: ## this list
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-14s %s\n", $$1, $$2 }' Makefile
