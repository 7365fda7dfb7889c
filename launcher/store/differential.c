#include "store/differential.h"

#include "analysis/scaling.h"
#include "flamegraph/svg.h"
#include "store/profiles.h"
#include "store/provenance.h"

struct graph {
	const struct profile *before, *after;
	struct profile_change *change;
	const char *title, *count_name;
};

static void print_graph(FILE *file, const void *data)
{
	const struct graph *graph = data;
	struct svg_options options = { .title = graph->title,
				       .subtitle = "At equal work: red costs more, blue less",
				       .count_name = graph->count_name,
				       .of_before = true };
	svg_write_difference(graph->before->tree, graph->change->baseline_scale, graph->after->tree,
			     &options, file);
}

/* Draws nothing for profiles that could not be compared. */
static bool draw(const struct folder *folder, const struct result *result,
		 const struct point *point, struct graph graph, const char *against, GError **error)
{
	if (isnan(graph.change->baseline_scale) || !graph.before || !graph.before->tree ||
	    !graph.after->tree)
		return true;
	g_autofree char *label = point_label(result, point);
	g_autofree char *title = g_strconcat(label, against, NULL);
	g_autofree char *path = point_file_path(result, point->threads, "difference.svg");
	graph.title = title;
	graph.count_name = result->measure.kind == MEASURE_INSTRUCTIONS ? "instructions" : NULL;
	if (!folder_write(folder, path, print_graph, &graph, error))
		return false;
	text_set(&graph.change->diff_svg, path);
	return true;
}

bool differential_explain(const struct folder *folder, struct result *result, GError **error)
{
	FOR_EACH(point, result->points) {
		if (!profile_fetch(folder, &point->profile.cpu, error) ||
		    !profile_fetch(folder, &point->profile.wait, error))
			return false;
	}
	scaling_explain(result);
	return true;
}

bool differential_of_scaling(const struct folder *folder, struct result *result, GError **error)
{
	if (!differential_explain(folder, result, error))
		return false;
	const struct point *baseline = result_point(result, result->scaling.baseline);
	g_autofree char *against = g_strdup_printf(" against %d", result->scaling.baseline);
	FOR_EACH(point, result->points) {
		struct graph graph = { baseline ? &baseline->profile.cpu : NULL,
				       &point->profile.cpu, &point->scaling.change };
		if (!draw(folder, result, point, graph, against, error))
			return false;
	}
	return true;
}

static bool fetch_waits(const struct folder *folder, const struct point *point, GError **error)
{
	return profile_fetch(folder, point_profile(point, PROFILE_WAIT, NULL), error) &&
	       profile_fetch(folder, point_profile(point, PROFILE_IDLE, NULL), error);
}

bool differential_of_comparison(struct comparison *comparison, const struct folder *const sides[2],
				const struct folder *output, GError **error)
{
	FOR_EACH(entry, comparison->points) {
		const struct point_pair *pair = entry->pair;
		provenance_differences(&comparison->environment, pair->result[0], pair->result[1]);
		struct profile *before = compared_profile(entry, 0),
			       *after = compared_profile(entry, 1);
		if (!profile_fetch(sides[0], before, error) ||
		    !profile_fetch(sides[1], after, error))
			return false;
		if (!fetch_waits(sides[0], pair->point[0], error) ||
		    !fetch_waits(sides[1], pair->point[1], error))
			return false;
		compare_functions(entry, comparison->paired);
		if (!draw(output, pair->result[1], pair->point[1],
			  (struct graph){ before, after, &entry->moved }, ": new against base",
			  error))
			return false;
	}
	return true;
}
