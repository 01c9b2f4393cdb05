# SPDX-License-Identifier: GPL-2.0-only

ifeq ($(filter SQLITE,$(FEATURES)),)
OBJECTS := $(filter-out $(OBJ)/export/sql%,$(OBJECTS))
endif

ifeq ($(filter PROTOBUF,$(FEATURES)),)
OBJECTS := $(filter-out $(OBJ)/export/perfetto%,$(OBJECTS))
else
PERFETTO := $(OBJ)/export/perfetto.pb-c
OBJECTS += $(PERFETTO).o

$(PERFETTO).c $(PERFETTO).h &: export/perfetto.proto
	$(call say,PROTOC,$(PERFETTO).c)
	@mkdir -p $(OBJ)/export
	$(Q)protoc-c --c_out=$(OBJ) $<

$(PERFETTO).o: $(PERFETTO).c $(OBJ)/flags
	$(call say,CC,$@)
	$(Q)$(CC) $(TOOLS_CFLAGS) -c -o $@ $<

$(OBJ)/export/perfetto.o: | $(PERFETTO).h
$(OBJ)/export/perfetto.o $(PERFETTO).o: private TOOLS_CFLAGS += -I$(OBJ)
endif
