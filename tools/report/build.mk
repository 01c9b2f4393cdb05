# SPDX-License-Identifier: GPL-2.0-only

# The scripts become one, in this order.
PAGE_SOURCES := $(addprefix report/page/,page.html page.css text.js track.js trace.js canvas.js \
	view.js paint.js describe.js timeline.js controls.js charts.js table.js findings.js \
	tables.js main.js)

OBJECTS += $(OBJ)/report/template.o

$(OBJ)/report/template.c: report/embed $(PAGE_SOURCES)
	$(call say,EMBED,$@)
	@mkdir -p $(@D)
	$(Q)report/embed $(PAGE_SOURCES) > $@

$(OBJ)/report/template.o: $(OBJ)/report/template.c $(OBJ)/flags
	$(call say,CC,$@)
	$(Q)$(CC) $(TOOLS_CFLAGS) -c -o $@ $<
