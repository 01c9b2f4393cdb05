# SPDX-License-Identifier: GPL-2.0-only

ifeq ($(filter SQLITE,$(FEATURES)),)
OBJECTS := $(filter-out $(OBJ)/export/sql%,$(OBJECTS))
endif

ifeq ($(filter PROTOBUF,$(FEATURES)),)
OBJECTS := $(filter-out $(OBJ)/export/perfetto%,$(OBJECTS))
else
PERFETTO := $(OBJ)/export/perfetto.pb-c
PERFETTO_USERS := $(filter $(OBJ)/export/perfetto%,$(OBJECTS))
OBJECTS += $(PERFETTO).o

$(PERFETTO).c $(PERFETTO).h &: export/perfetto.proto
	$(call say,PROTOC,$(PERFETTO).c)
	@mkdir -p $(OBJ)/export
	$(Q)protoc-c --c_out=$(OBJ) $<

$(PERFETTO).o: $(PERFETTO).c $(OBJ)/flags
	$(call say,CC,$@)
	$(Q)$(CC) $(TOOLS_CFLAGS) -c -o $@ $<

$(PERFETTO_USERS): | $(PERFETTO).h
$(PERFETTO_USERS) $(PERFETTO).o: private TOOLS_CFLAGS += -I$(OBJ)
endif
