/* The kernels, written once for any width of vector. */
#ifndef METERS_BANDWIDTH_KERNELS_TEMPLATE_H
#define METERS_BANDWIDTH_KERNELS_TEMPLATE_H

#include <glib.h>

#include "meters/bandwidth/kernels.h"

/* Runs the statement with `at` on each vector of an array, a chunk from each stream in turn. */
#define FOR_EACH_VECTOR(vector, array, bytes, streams, statement)                                  \
	for (size_t length = (bytes) / (streams), offset = 0; offset < length;                     \
	     offset += KERNEL_CHUNK)                                                               \
		for (char *chunk = (array) + offset; chunk < (array) + (bytes); chunk += length) { \
			_Pragma("GCC unroll 16") for (size_t i = 0;                                \
						      i < KERNEL_CHUNK / sizeof(vector); i++)      \
			{                                                                          \
				__typeof__(vector) *at = (vector *)chunk + i;                      \
				statement;                                                         \
			}                                                                          \
		}

#define LOAD_ONCE_PER_LINE(vector)                                                                 \
	if (i * sizeof(vector) % KERNEL_LINE == 0) {                                               \
		__typeof__(vector) loaded G_GNUC_UNUSED = *(volatile __typeof__(vector) *)at;      \
	}

#define STORE_EACH(vector, array, bytes, style, store_past_caches, fence, value)                   \
	if ((style).past_caches) {                                                                 \
		FOR_EACH_VECTOR(vector, array, bytes, (style).streams,                             \
				store_past_caches((double *)at, value))                            \
		fence();                                                                           \
	} else {                                                                                   \
		FOR_EACH_VECTOR(vector, array, bytes, (style).streams,                             \
				*(volatile __typeof__(vector) *)at = (value))                      \
	}

/* Defines the array `name` of kernels. */
#define DEFINE_KERNELS(name, vector, attributes, store_past_caches, fence)                         \
	__attribute__(attributes) static void name##_read(char *buffer, size_t bytes,              \
							  struct kernel_style style)               \
	{                                                                                          \
		FOR_EACH_VECTOR(vector, buffer, bytes, style.streams, LOAD_ONCE_PER_LINE(vector))  \
	}                                                                                          \
	__attribute__(attributes) static void name##_write(char *buffer, size_t bytes,             \
							   struct kernel_style style)              \
	{                                                                                          \
		const vector ones = (vector){ 0 } + 1.0;                                           \
		STORE_EACH(vector, buffer, bytes, style, store_past_caches, fence, ones)           \
	}                                                                                          \
	__attribute__(attributes) static void name##_triad(char *buffer, size_t bytes,             \
							   struct kernel_style style)              \
	{                                                                                          \
		const size_t third = bytes / 3, apart = third / sizeof(vector);                    \
		STORE_EACH(vector, buffer, third, style, store_past_caches, fence,                 \
			   at[apart] + 3.0 * at[2 * apart])                                        \
	}                                                                                          \
	static kernel *const name[KERNEL_KINDS] = { name##_read, name##_write, name##_triad };

#endif
