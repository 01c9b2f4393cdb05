/* SPDX-License-Identifier: GPL-2.0-only */
/* A layer undoes one wrapper of an input: a compression, an archive, an encoding. */
#ifndef IO_LAYER_H
#define IO_LAYER_H

#include "io/input.h"

/* The least room that a layer is asked to fill. */
#define LAYER_MIN_ROOM	(64 << 10)

/* Starts an allocation, which closing the input frees. */
struct layer {
	/* Returns how many bytes it has made, 0 at the end, or -1 after reporting. */
	ssize_t (*read)(struct layer *layer, u8 *to, size_t room);
	void (*release)(struct layer *layer);	/* may be NULL */
	struct input *under;			/* what is wrapped; set by input_push() */
	bool cut_short;				/* set by layer_cut_short() */
};

/* From now on @input yields what @layer makes of its remaining bytes. */
void input_push(struct input *input, struct layer *layer);
/* Undoes that, if nothing has been read through the layer. */
void input_pop(struct input *input);

/* For read() to return when its @wrapper ends in the middle. Warns, and is worth 0. */
int layer_cut_short(struct layer *layer, const char *wrapper);

/* Each of these pushes a layer. */

/* Of gzip members, or of one zlib stream. */
void input_inflate(struct input *input);
/* To UTF-8. The text starts with a byte order mark. */
int input_from_utf16(struct input *input);
/* Returns 1, 0 if the input is not compressed and so is left as it was, or -1 after reporting. */
int input_decompress(struct input *input);

#endif
