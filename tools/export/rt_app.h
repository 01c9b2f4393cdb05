/* SPDX-License-Identifier: GPL-2.0-only */
/* A replay's plan as a workload for rt-app 1.0. */
#ifndef EXPORT_RT_APP_H
#define EXPORT_RT_APP_H

#include <stdio.h>

#include "replay/activity.h"

/* Of a finished trace. Warns of what rt-app cannot do, and fails if there is nothing to replay. */
int rt_app_write(FILE *file, const struct activities *activities);

#endif
