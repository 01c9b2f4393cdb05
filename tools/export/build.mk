# SPDX-License-Identifier: GPL-2.0-only

ifeq ($(filter SQLITE,$(FEATURES)),)
OBJECTS := $(filter-out $(OBJ)/export/sql%,$(OBJECTS))
endif
