/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SM_CALIBRATE_H
#define SM_CALIBRATE_H

int sm_calibrate(void);

#endif
