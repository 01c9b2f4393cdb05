# SPDX-License-Identifier: GPL-2.0-only
# The top Makefile's rules for installing. Each installed file is a target, so that one list
# serves both install and uninstall.

PREFIX ?= /usr/local
UNITDIR ?= $(PREFIX)/lib/systemd/system

bin := $(DESTDIR)$(PREFIX)/bin
share := $(DESTDIR)$(PREFIX)/share
completions := $(share)/bash-completion/completions
units := $(DESTDIR)$(UNITDIR)

MAN_PAGES := $(patsubst Documentation/man/%.rst,build/man/%.1, \
	$(wildcard Documentation/man/schedmon*.rst))

INSTALLED := $(addprefix $(bin)/,schedmon schedmon-replay) \
	$(addprefix $(completions)/,schedmon schedmon-replay) \
	$(MAN_PAGES:build/man/%=$(share)/man/man1/%) \
	$(patsubst contrib/systemd/%,$(units)/%,$(wildcard contrib/systemd/schedmon*)) \
	$(patsubst contrib/%,$(share)/schedmon/%,$(wildcard contrib/prometheus/*)) \
	$(patsubst Documentation/%,$(share)/doc/schedmon/%,$(wildcard Documentation/*.rst))

# The kernel that KDIR is for. Its headers may be gone by the time of uninstall.
release = $(or $(shell cut -sd '"' -f 2 $(KDIR)/include/generated/utsrelease.h 2>/dev/null), \
	$(shell uname -r))
installed_module = $(DESTDIR)/lib/modules/$(release)/extra/schedmon.ko
depmod = $(if $(DESTDIR),,PATH="$$PATH:/usr/sbin:/sbin" depmod $(release))

.PHONY: man install install-tools install-module uninstall FORCE

man: $(MAN_PAGES) ## the man pages, in build/man/

build/man/%.1: Documentation/man/%.rst $(wildcard Documentation/man/*.inc Documentation/man/*.txt)
	@mkdir -p $(@D)
	rst2man --halt=warning --syntax-highlight=none $< $@

install: install-module install-tools ## the module and the tools; takes PREFIX, DESTDIR and KDIR

install-tools: $(INSTALLED) ## all but the module

install-module: module
	install -D -m 644 schedmon.ko $(installed_module)
	$(depmod)

uninstall: ## remove what install put in place
	rm -f $(INSTALLED)
	@for dir in $(addprefix $(share)/,schedmon/prometheus schedmon doc/schedmon); do \
		[ ! -d $$dir ] || rmdir --ignore-fail-on-non-empty $$dir; \
	done
	$(if $(wildcard $(installed_module)),rm $(installed_module); $(depmod))

$(INSTALLED): FORCE

$(bin)/schedmon: tools
	install -D build/schedmon $@

$(completions)/schedmon:
	install -D -m 644 contrib/completion/schedmon.bash $@

$(bin)/schedmon-replay $(completions)/schedmon-replay: %-replay: %
	ln -sf schedmon $@

$(share)/man/man1/%: build/man/%
	install -D -m 644 $< $@

$(units)/%: contrib/systemd/%
	install -D -m 644 $< $@
	sed -i 's|/usr/bin/schedmon|$(PREFIX)/bin/schedmon|' $@

$(share)/schedmon/%: contrib/%
	install -D -m 644 $< $@

$(share)/doc/schedmon/%: Documentation/%
	install -D -m 644 $< $@
