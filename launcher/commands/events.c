#include <stdio.h>

#include "base/error.h"
#include "base/json.h"
#include "commands/command.h"
#include "perf/catalog.h"
#include "report/terminal.h"
#include "store/result.h"

enum {
	NAME_COLUMNS = 28
};

static gboolean all, as_json;

static const GOptionEntry options[] = {
	{ "all", 'a', 0, G_OPTION_ARG_NONE, &all,
	  "Also list the vendor's events, and those that cannot be counted", NULL },
	{ "json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print a JSON array", NULL },
	G_OPTION_ENTRY_NULL,
};

static void print_event(const struct catalog_event *event)
{
	const char *reason = event->reason, *label = event->label;
	g_autofree char *line =
		g_strdup_printf("  %-*s %s%s", NAME_COLUMNS, event->name, reason ? "no: " : "",
				reason	? reason
				: label ? label
					: "");
	g_autofree char *shown = terminal_text_within(g_strchomp(line), G_MAXINT);
	puts(shown);
}

/* One line for each reason, with the number of events that it makes unavailable. */
static void print_left_out(GPtrArray *reasons)
{
	while (reasons->len) {
		const char *reason = reasons->pdata[0];
		guint count = 0, place;
		for (; g_ptr_array_find_with_equal_func(reasons, reason, g_str_equal, &place);
		     count++)
			g_ptr_array_remove_index(reasons, place);
		terminal_print(stdout, "%u more cannot be counted: %s", count, reason);
	}
}

static void print_catalog(const GPtrArray *catalog, bool in_full)
{
	g_autoptr(GPtrArray) reasons = g_ptr_array_new();
	const char *heading = NULL;
	for (guint i = 0; i < catalog->len; i++) {
		const struct catalog_event *event = catalog->pdata[i];
		const char *reason = event->reason;
		if (reason && !in_full) {
			g_ptr_array_add(reasons, (char *)reason);
			continue;
		}
		if (g_strcmp0(heading, event->kind) != 0)
			printf("%s%s\n", heading ? "\n" : "", event->kind);
		heading = event->kind;
		print_event(event);
	}
	if (in_full)
		return;
	putchar('\n');
	print_left_out(reasons);
	puts("--all lists every event, the vendor's too; `shumai-exec events WORD` searches them.");
}

static void print_json(const GPtrArray *catalog)
{
	g_autoptr(cJSON) rows = cJSON_CreateArray();
	for (guint i = 0; i < catalog->len; i++) {
		const struct catalog_event *event = catalog->pdata[i];
		cJSON *row = cJSON_CreateObject();
		json_set_text(row, "name", event->name);
		json_set_text(row, "kind", event->kind);
		json_set_text(row, "label", event->label);
		json_set_text(row, "unavailable", event->reason);
		cJSON_AddItemToArray(rows, row);
	}
	json_print(stdout, rows);
}

static int run(int argc, char **argv, GError **error)
{
	if (argc > 2) {
		(void)FAIL(error, "events takes one word to search for, or none");
		return EXIT_OUR_ERROR;
	}
	const char *word = argc > 1 ? argv[1] : NULL;
	g_autoptr(GPtrArray) catalog = event_catalog(all || word, word);
	if (word && !catalog->len) {
		(void)FAIL(error, "no event has \"%s\" in its name or description", word);
		return EXIT_OUR_ERROR;
	}
	if (as_json)
		print_json(catalog);
	else
		print_catalog(catalog, all || word);
	return 0;
}

static const struct command events = {
	.name = "events",
	.operands = "[--all] [--json] [WORD]",
	.summary = "List the events that -e can count on this machine",
	.options = options,
	.run = run,
};
REGISTER_COMMAND(events);
