#include "report/html.h"

#include "analysis/comparison.h"
#include "base/json.h"
#include "flamegraph/json_text.h"
#include "report/html_data.h"
#include "report/html_source.h"
#include "report/profile_list.h"
#include "store/model_json.h"
#include "store/profiles.h"

#define FILE_NAME "report.html"

static const unsigned char opening[] = {
#include "launcher/report/page/opening.html.inc"
	0
};
static const unsigned char style[] = {
#include "page.css.inc"
	0
};
static const unsigned char script[] = {
#include "page.js.inc"
	0
};

/* A stored profile, and where it belongs. */
struct placed_profile {
	int result_index, point_index;
	struct listed_profile listed;
};

struct report {
	const struct folder *folder;
	const struct result_list *results;
	bool with_source;
};

/* Leaves the object of the page's data open for more members. */
static void open_page(FILE *out)
{
	fprintf(out, "%s<style>\n%s</style>\n", opening, style);
	fputs("<script type=\"application/json\" id=\"data\">{\"version\":\"" SHUMAI_VERSION "\"",
	      out);
}

static void close_page(FILE *out)
{
	fprintf(out, "<script type=\"module\">\n%s</script>\n", script);
}

static GArray *find_profiles(const struct result_list *results)
{
	GArray *profiles = g_array_new(FALSE, FALSE, sizeof(struct placed_profile));
	struct placed_profile placed = { 0 };
	FOR_EACH(result, *results) {
		placed.point_index = 0;
		FOR_EACH(point, result->points) {
			g_autoptr(GArray) list = profile_list(point);
			for (guint i = 0; i < list->len; i++) {
				placed.listed = g_array_index(list, struct listed_profile, i);
				g_array_append_val(profiles, placed);
			}
			placed.point_index++;
		}
		placed.result_index++;
	}
	return profiles;
}

static void put_profile_index(FILE *out, const GArray *profiles)
{
	fputs(",\"profiles\":[", out);
	for (guint i = 0; i < profiles->len; i++) {
		const struct placed_profile *placed =
			&g_array_index(profiles, struct placed_profile, i);
		const struct profile_meaning *meaning = &placed->listed.meaning;
		fprintf(out, "%s{\"id\":\"profile-%u\",\"result\":%d,\"point\":%d,\"key\":",
			i ? "," : "", i, placed->result_index, placed->point_index);
		json_put_text(out, placed->listed.key);
		fputs(",\"name\":", out);
		json_put_text(out, placed->listed.profile->name ?: "");
		fputs(",\"quantity\":", out);
		json_put_text(out, meaning->quantity);
		fprintf(out, ",\"unit\":\"%s\",\"per_weight\":", meaning->unit);
		json_put_number(out, meaning->per_weight);
		fputc('}', out);
	}
	fputc(']', out);
}

static void put_stored_profiles(FILE *out, const struct folder *folder, const GArray *profiles)
{
	struct html_budget budget = html_budget_for(profiles->len);
	for (guint i = 0; i < profiles->len; i++) {
		const struct placed_profile *placed =
			&g_array_index(profiles, struct placed_profile, i);
		g_autofree char *id = g_strdup_printf("profile-%u", i);
		g_autoptr(GError) error = NULL;
		g_autoptr(CallTree) tree = profile_load(folder, placed->listed.profile, &error);
		if (tree)
			html_put_profile(out, id, tree, &budget);
		else
			html_put_missing_profile(out, id, error->message);
	}
}

static void print_report(FILE *out, const void *data)
{
	const struct report *report = data;
	g_autoptr(GArray) profiles = find_profiles(report->results);
	open_page(out);
	put_profile_index(out, profiles);
	html_put_results(out, report->results);
	html_put_charts(out, report->results);
	fputs("}</script>\n", out);
	put_stored_profiles(out, report->folder, profiles);
	if (report->with_source)
		html_put_sources(out, report->folder, report->results);
	close_page(out);
}

bool html_report_write(const struct folder *folder, const struct result_list *results,
		       GError **error)
{
	return folder_write(folder, FILE_NAME, print_report, &(struct report){ folder, results },
			    error);
}

bool html_report_write_with_source(const struct folder *folder, const struct result_list *results,
				   GError **error)
{
	return folder_write(folder, FILE_NAME, print_report,
			    &(struct report){ folder, results, true }, error);
}

static void print_comparison(FILE *out, const void *data)
{
	const struct comparison *comparison = data;
	g_autoptr(cJSON) json = model_to_json(comparison, comparison);
	open_page(out);
	fputs(",\"comparison\":", out);
	html_put_json(out, json);
	fputs("}</script>\n", out);
	struct html_budget budget = html_budget_for(2 * comparison->points.len);
	for (int side = 0; side < 2; side++) {
		for (unsigned i = 0; i < comparison->points.len; i++) {
			const struct profile *profile =
				compared_profile(comparison->points.items[i], side);
			g_autofree char *id = g_strdup_printf("%s-%u", side ? "new" : "base", i);
			if (profile)
				html_put_profile(out, id, profile->tree, &budget);
		}
	}
	close_page(out);
}

bool html_comparison_write(const struct folder *folder, const struct comparison *comparison,
			   GError **error)
{
	return folder_write(folder, FILE_NAME, print_comparison, comparison, error);
}
