/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BASE_BYTES_H
#define BASE_BYTES_H

#include "base/array.h"

/* An ARRAY(u8) that can be passed on. */
struct bytes {
	u8 *items;
	size_t nr, capacity;
};

#endif
