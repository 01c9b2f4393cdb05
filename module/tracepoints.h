/* SPDX-License-Identifier: GPL-2.0-only */
/* Sets of probes, and attaching them to the kernel's tracepoints. */
#ifndef SM_TRACEPOINTS_H
#define SM_TRACEPOINTS_H

#include <linux/tracepoint.h>

/* A probe, and its tracepoint. Its data is SM_LIVE. A list of these ends with an empty one. */
struct sm_hook {
	const char *name;
	void *probe;
	struct tracepoint *tracepoint;
};

/* Registration is untyped, so this makes a prototype that has changed a compile error. */
#define SM_HOOK(event, function) \
	{ #event + 0 * sizeof((check_trace_callback_type_##event(function), 0)), function }

/**
 * struct sm_probe_set - probes that are attached together, and can be absent together
 * @name: for messages, and for the parameter skip_probes
 * @feature: the SCHEDMON_FEATURE_* that it provides; 0 if the module is of no use without it
 * @hooks: may be NULL
 * @start: if not NULL, runs before @hooks are attached. An error makes the set absent
 * @stop: if not NULL, undoes @start once no probe in any set's @hooks is running
 */
struct sm_probe_set {
	const char *name;
	u64 feature;
	struct sm_hook *hooks;
	int (*start)(void);
	void (*stop)(void);
};

/* Both give -ENOENT if the kernel lacks a tracepoint. An attach that fails leaves none attached. */
int sm_hooks_find(struct sm_hook *hooks);
int sm_hooks_attach(struct sm_hook *hooks);
/* The probes may still be running, until tracepoint_synchronize_unregister() has returned. */
void sm_hooks_detach(struct sm_hook *hooks);

#endif
