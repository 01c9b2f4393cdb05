/* SPDX-License-Identifier: GPL-2.0-only */
/* Measures a replay with the module, and so exactly as the recording was measured. */
#ifndef CLI_REPLAY_METER_H
#define CLI_REPLAY_METER_H

#include "replay/run.h"

/* NULL unless the module is loaded, enabled, and open to this user. Lost events are a caveat. */
struct meter *module_meter_open(struct caveats *caveats);
void module_meter_close(struct meter *meter);

#endif
