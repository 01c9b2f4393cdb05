// SPDX-License-Identifier: GPL-2.0-only
/* This is apart because libiberty's header declares an xmemdup() of its own. */
#include "kernel/user_stacks/demangle.h"

#ifdef HAVE_LIBDW

#include <libiberty/demangle.h>

char *demangle(const char *symbol)
{
	/* The older kind of Rust name is also a C++ one, with a hash at its end. */
	return rust_demangle(symbol, 0) ?: cplus_demangle_v3(symbol, 0);
}

#endif
