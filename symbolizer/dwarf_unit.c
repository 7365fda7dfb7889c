#include "dwarf_unit.h"

#include <dwarf.h>

#include "source_lines.h"

enum {
	MAX_NESTING = 512,
	NO_CALLER = -1,
};

struct call {
	Dwarf_Die entry;
	int caller;
	/* Once described: the callee's name, and the caller's file and line. */
	bool described;
	struct frame site;
};

struct body {
	Dwarf_Die entry;
	GArray *calls; /* NULL until indexed; a caller comes before its callees */
	struct range_index call_ranges;
};

/* Nearly all functions lie directly in the unit or a namespace; a few inside types or functions. */
enum search {
	SEARCH_NONE,
	SEARCH_NAMESPACES,
	SEARCH_EVERYTHING,
};

struct dwarf_unit {
	struct module *module;
	const struct dwarf_image *image;
	struct dwarf_names *names;
	Dwarf_Die root, tree;
	Dwarf_Addr missing_base; /* of a split unit's ranges, which only its root has */
	enum search searched;
	GArray *bodies;
	struct range_index body_ranges;
	struct source_lines *lines; /* NULL until needed */
};

static void body_clear(void *data)
{
	struct body *body = data;
	g_clear_pointer(&body->calls, g_array_unref);
	range_index_clear(&body->call_ranges);
}

struct dwarf_unit *dwarf_unit_new(struct module *module, const struct dwarf_image *image,
				  struct dwarf_names *names, Dwarf_Die root, Dwarf_Die tree)
{
	struct dwarf_unit *unit = g_new(struct dwarf_unit, 1);
	*unit = (struct dwarf_unit){ module, image, names, root, tree };
	if (tree.addr != root.addr)
		dwarf_lowpc(&root, &unit->missing_base);
	unit->bodies = g_array_new(false, false, sizeof(struct body));
	g_array_set_clear_func(unit->bodies, body_clear);
	return unit;
}

void dwarf_unit_free(struct dwarf_unit *unit)
{
	if (!unit)
		return;
	g_array_unref(unit->bodies);
	range_index_clear(&unit->body_ranges);
	g_clear_pointer(&unit->lines, source_lines_free);
	g_free(unit);
}

bool dwarf_add_ranges(struct range_index *index, const struct module *module, Dwarf_Die *entry,
		      uint64_t missing_base, uint64_t value)
{
	size_t before = index->count;
	Dwarf_Addr base = UINT64_MAX, start, end;

	for (ptrdiff_t next = 0; (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;) {
		if (base == 0) {
			start += missing_base;
			end += missing_base;
		}
		if (start < end && module_has_code_at(module, start))
			range_index_add(index, start, end, value);
	}
	return index->count > before;
}

static void index_bodies(struct dwarf_unit *unit, Dwarf_Die *scope, int depth)
{
	Dwarf_Die entry;
	for (int end = dwarf_child(scope, &entry); !end; end = dwarf_siblingof(&entry, &entry)) {
		int tag = dwarf_tag(&entry);
		if (tag == DW_TAG_subprogram &&
		    dwarf_add_ranges(&unit->body_ranges, unit->module, &entry, unit->missing_base,
				     unit->bodies->len))
			g_array_append_vals(unit->bodies, &(struct body){ entry }, 1);
		bool enters = unit->searched == SEARCH_EVERYTHING
				      ? tag != DW_TAG_inlined_subroutine
				      : tag == DW_TAG_namespace || tag == DW_TAG_module;
		if (enters && depth < MAX_NESTING)
			index_bodies(unit, &entry, depth + 1);
	}
}

static struct body *body_at(struct dwarf_unit *unit, uint64_t address)
{
	const struct range *range;
	while (!(range = range_index_find(&unit->body_ranges, address))) {
		if (unit->searched == SEARCH_EVERYTHING)
			return NULL;
		unit->searched++;
		g_array_set_size(unit->bodies, 0);
		range_index_clear(&unit->body_ranges);
		index_bodies(unit, &unit->tree, 0);
	}
	return &g_array_index(unit->bodies, struct body, range->value);
}

Dwarf_Die *dwarf_unit_tree(struct dwarf_unit *unit)
{
	return &unit->tree;
}

bool dwarf_unit_function_at(struct dwarf_unit *unit, uint64_t address, Dwarf_Die *function)
{
	const struct body *body = body_at(unit, address);
	if (body)
		*function = body->entry;
	return body;
}

static void index_calls(struct dwarf_unit *unit, struct body *body, Dwarf_Die *scope, int caller,
			int depth)
{
	Dwarf_Die entry;
	for (int end = dwarf_child(scope, &entry); !end && depth < MAX_NESTING;
	     end = dwarf_siblingof(&entry, &entry)) {
		int tag = dwarf_tag(&entry), number = (int)body->calls->len;
		if (tag == DW_TAG_inlined_subroutine) {
			dwarf_add_ranges(&body->call_ranges, unit->module, &entry,
					 unit->missing_base, number);
			g_array_append_vals(body->calls, &(struct call){ entry, caller }, 1);
			index_calls(unit, body, &entry, number, depth + 1);
		} else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
			   tag == DW_TAG_catch_block) {
			index_calls(unit, body, &entry, caller, depth + 1);
		}
	}
}

static int innermost_call(struct dwarf_unit *unit, struct body *body, uint64_t address)
{
	if (!body->calls) {
		body->calls = g_array_new(false, false, sizeof(struct call));
		index_calls(unit, body, &body->entry, NO_CALLER, 0);
	}
	int innermost = NO_CALLER;
	for (const struct range *range = range_index_find(&body->call_ranges, address); range;
	     range = range_index_next(&body->call_ranges, address, range))
		innermost = MAX(innermost, (int)range->value);
	return innermost;
}

static struct source_lines *lines_of(struct dwarf_unit *unit)
{
	return unit->lines =
		       unit->lines ?: source_lines_new(unit->module, unit->image, &unit->root);
}

static bool read_number(Dwarf_Die *entry, unsigned name, Dwarf_Word *number)
{
	Dwarf_Attribute attribute;
	return dwarf_formudata(dwarf_attr(entry, name, &attribute), number) == 0;
}

static void describe_call(struct dwarf_unit *unit, struct call *call)
{
	call->described = true;
	call->site.name = dwarf_names_of(unit->names, &call->entry);
	Dwarf_Word file, line;
	if (read_number(&call->entry, DW_AT_call_file, &file) &&
	    read_number(&call->entry, DW_AT_call_line, &line)) {
		call->site.file = source_lines_path(lines_of(unit), file);
		call->site.line = line;
	}
}

static struct frame *last_frame(GArray *frames)
{
	return &g_array_index(frames, struct frame, frames->len - 1);
}

static void add_calls(struct dwarf_unit *unit, struct body *body, int number, GArray *frames)
{
	if (number == NO_CALLER)
		return;
	struct call *call = &g_array_index(body->calls, struct call, number);
	add_calls(unit, body, call->caller, frames);
	if (!call->described)
		describe_call(unit, call);
	if (!call->site.name)
		return;
	last_frame(frames)->file = call->site.file;
	last_frame(frames)->line = call->site.line;
	g_array_append_vals(frames, &(struct frame){ call->site.name, .kind = FRAME_INLINED }, 1);
}

void dwarf_unit_add_frames(struct dwarf_unit *unit, uint64_t address, GArray *frames)
{
	struct body *body = body_at(unit, address);
	if (body)
		add_calls(unit, body, innermost_call(unit, body, address), frames);
	source_lines_place(lines_of(unit), address, last_frame(frames));
}
