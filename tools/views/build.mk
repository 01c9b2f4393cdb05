# SPDX-License-Identifier: GPL-2.0-only

# The scripts become one, in this order.
PAGE_SOURCES := $(addprefix views/report/page/,page.html page.css text.js trace.js track.js \
	canvas.js view.js search.js paint.js describe.js timeline.js address.js controls.js \
	charts.js table.js findings.js flames.js tables.js main.js)

OBJECTS += $(OBJ)/views/report/template.o

$(OBJ)/views/report/template.c: views/report/embed $(PAGE_SOURCES)
	$(call say,EMBED,$@)
	@mkdir -p $(@D)
	$(Q)views/report/embed $(PAGE_SOURCES) > $@

$(OBJ)/views/report/template.o: $(OBJ)/views/report/template.c $(OBJ)/flags
	$(call say,CC,$@)
	$(Q)$(CC) $(TOOLS_CFLAGS) -c -o $@ $<
