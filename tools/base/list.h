/* SPDX-License-Identifier: GPL-2.0-only */
/* A circular, doubly linked list whose nodes are members of its items. */
#ifndef BASE_LIST_H
#define BASE_LIST_H

#include "base/types.h"

struct list {
	struct list *next, *prev;
};

static inline void list_init(struct list *head)
{
	head->next = head;
	head->prev = head;
}

static inline bool list_empty(const struct list *head)
{
	return head->next == head;
}

static inline void list_add_tail(struct list *node, struct list *head)
{
	node->next = head;
	node->prev = head->prev;
	head->prev->next = node;
	head->prev = node;
}

static inline void list_del(struct list *node)
{
	node->prev->next = node->next;
	node->next->prev = node->prev;
}

/* Declares @item, a pointer to each @type in turn. */
#define list_for_each(type, item, head, member)						\
	for (typeof(type) *item = container_of((head)->next, type, member);		\
	     &item->member != (head); item = container_of(item->member.next, type, member))

#endif
