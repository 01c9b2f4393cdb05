// SPDX-License-Identifier: GPL-2.0-only
#include <iconv.h>

#include "base/alloc.h"
#include "base/error.h"
#include "io/layer.h"

/* A byte order mark and the longest character. */
#define MIN_BYTES	6

struct utf16 {
	struct layer layer;
	iconv_t converter;
};

static ssize_t utf16_read(struct layer *layer, u8 *to, size_t room)
{
	const u8 *start;
	ssize_t size = input_peek(layer->under, MIN_BYTES, &start);
	char *from, *out = (char *)to;
	size_t left = size;
	bool invalid;

	if (size <= 0)
		return size;
	from = (char *)start;
	invalid = iconv(container_of(layer, struct utf16, layer)->converter, &from, &left, &out,
			&room) == (size_t)-1 && errno == EILSEQ;
	input_skip(layer->under, size - left);
	if (out > (char *)to)
		return out - (char *)to;
	if (invalid)
		return pr_err("%s starts as UTF-16, but is not that at byte %llu",
			      input_name(layer->under), input_offset(layer->under));
	return left ? layer_cut_short(layer, "UTF-16") : 0;
}

static void utf16_release(struct layer *layer)
{
	iconv_close(container_of(layer, struct utf16, layer)->converter);
}

int input_from_utf16(struct input *input)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	struct utf16 *utf16;

	if (converter == (iconv_t)-1)
		return pr_errno("cannot convert %s from UTF-16", input_name(input));
	utf16 = xmalloc(sizeof(*utf16));
	*utf16 = (struct utf16){ { utf16_read, utf16_release }, converter };
	input_push(input, &utf16->layer);
	return 0;
}
