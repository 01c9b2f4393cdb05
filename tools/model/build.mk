# SPDX-License-Identifier: GPL-2.0-only

# Packing two stores into one vector takes more instructions than it saves.
$(OBJ)/model/fast.o: private TOOLS_CFLAGS += -fno-tree-slp-vectorize
