# SPDX-License-Identifier: GPL-2.0-only

PROTOS := import/perfetto/packet export/perfetto
PROTO_USERS := $(OBJ)/import/perfetto/% $(OBJ)/export/perfetto%

ifeq ($(filter PROTOBUF,$(FEATURES)),)
OBJECTS := $(filter-out $(PROTO_USERS),$(OBJECTS)) $(OBJ)/import/perfetto/probe.o
else
PROTO_OBJECTS := $(PROTOS:%=$(OBJ)/%.pb-c.o)

$(filter $(PROTO_USERS),$(OBJECTS)): | $(PROTO_OBJECTS:.o=.h)
$(O)/libschedmon.a: $(PROTO_OBJECTS)
$(filter $(PROTO_USERS),$(OBJECTS)) $(PROTO_OBJECTS): private TOOLS_CFLAGS += -I$(OBJ)

$(OBJ)/%.pb-c.c $(OBJ)/%.pb-c.h: %.proto
	$(call say,PROTOC,$(OBJ)/$*.pb-c.c)
	@mkdir -p $(@D)
	$(Q)protoc-c --c_out=$(OBJ) $<

$(PROTO_OBJECTS): %.o: %.c $(OBJ)/flags
	$(call say,CC,$@)
	$(Q)$(CC) $(TOOLS_CFLAGS) -c -o $@ $<
endif
