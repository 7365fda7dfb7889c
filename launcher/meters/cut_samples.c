#include "meters/cut_samples.h"

struct cut_sample *cut_sample_new(const struct sample *sample, const struct chain *chain,
				  uint64_t key)
{
	const struct stack_piece *piece = &sample->snapshot->pieces[0];
	const GArray *locations = chain->locations;
	size_t frames_size = sample->kernel_depth * sizeof *sample->kernel_frames;
	struct cut_sample *cut = g_malloc(sizeof *cut + frames_size + piece->size);
	*cut = (struct cut_sample){ *sample, key, *sample->snapshot, locations->len,
				    g_array_index(locations, location_t, locations->len - 1) };
	cut->sample.snapshot = &cut->snapshot;
	cut->sample.kernel_frames = cut->copies;
	if (frames_size)
		memcpy(cut->copies, sample->kernel_frames, frames_size);
	if (piece->size)
		cut->snapshot.pieces[0].bytes =
			memcpy(cut->copies + sample->kernel_depth, piece->bytes, piece->size);
	return cut;
}

bool cut_sample_complete(const struct cut_sample *cut, struct address_space *space,
			 const struct snapshot *whole, const struct chain *whole_chain,
			 struct chain *completed)
{
	struct snapshot joined = cut->snapshot;
	joined.pieces[1] = whole->pieces[0];
	if (unwind(space, &joined, completed) != UNWIND_ROOT)
		return false;
	const GArray *ours = completed->locations, *theirs = whole_chain->locations;
	if (ours->len <= cut->depth || ours->len - cut->depth >= theirs->len)
		return false;
	guint added = ours->len - cut->depth;
	const location_t *callers = &g_array_index(theirs, location_t, theirs->len - added);
	return memcmp(&g_array_index(ours, location_t, cut->depth), callers,
		      added * sizeof *callers) == 0 &&
	       locations_share_function(cut->outermost, callers[-1]);
}
