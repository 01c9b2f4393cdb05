# SPDX-License-Identifier: GPL-2.0-only

KDIR ?= /lib/modules/$(shell uname -r)/build

MAKEFLAGS += --no-print-directory
# For the targets that promise to do everything by themselves.
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
RUN_TESTS = selftests/run $(K:%=--kernel=%) $(if $(V),--verbose) '$(T)'

.PHONY: all module tools demo check check-full test-programs bench fuzz lint deb check-install
.PHONY: clean help

all: module tools

module: ## ./schedmon.ko, for the running kernel or the headers in KDIR=
	+@scripts/build-module $(KDIR) build/module
	@cp build/module/schedmon.ko .

tools: ## build/schedmon and build/schedmon-replay
	@$(MAKE) -C tools

demo: ## set up, build, then record, explain and replay a workload in a guest
	@scripts/setup build libraries vm
	@$(MAKE) $(JOBS) tools
	@selftests/vm/run --timeout 900 selftests/vm/demo

check: test-programs ## set up, lint and test; T=PATTERN picks tests, and K=NAME a kernel
	@$(if $(T)$(K),,$(MAKE) lint)
	@$(RUN_TESTS)

check-full: test-programs ## the long tests too, and on every kernel
	@scripts/setup full
	@$(RUN_TESTS) --full

bench: ## measure the cost, the file and the reader beside their peers; B=PATTERN picks some
	@scripts/setup build libraries optional vm guest check bench
	@$(MAKE) $(JOBS) -C selftests
	@selftests/bench/run '$(B)'

test-programs: export WERROR := 1
test-programs:
	@scripts/setup build libraries optional vm guest check
	@$(MAKE) $(JOBS) -C selftests
	@$(MAKE) $(JOBS) -C selftests/tools
	@$(MAKE) $(JOBS) -C selftests/fuzz

fuzz: ## each parser under libFuzzer; T=NAME picks one, and SECONDS=N is its time (600)
	@scripts/setup build libraries check
	@$(MAKE) $(JOBS) -C selftests/fuzz run

lint: ## checkpatch, sparse, shellcheck, flake8, mypy, eslint, docutils, GCC 11 and clang
	@scripts/setup build libraries optional vm lint
	@scripts/lint

include scripts/install.mk

deb: ## the Debian packages schedmon and schedmon-dkms, in build/deb/
	@scripts/setup build libraries optional man deb
	@scripts/build-deb

check-install: deb ## try the packages, and `make install` from a clone, in guests
	@scripts/setup vm check-install
	@selftests/install/run

clean: ## remove all that was built; cached kernels stay
	rm -rf build schedmon.ko

help: ## this list
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-14s %s\n", $$1, $$2 }' \
		$(MAKEFILE_LIST)
