#include "field_path.h"

#include <dwarf.h>
#include <inttypes.h>

#include "flamegraph/library_code.h"
#include "flamegraph/short_name.h"

enum {
	MOST_STEPS = 64,
	MOST_DIMENSIONS = 8,
};

struct path {
	struct field_query query; /* its offset is in `type` */
	Dwarf_Die type;
	GString *text;
	size_t kept;	 /* the text beyond this length names only the insides of a lock */
	bool hidden;	 /* the last field is a library's, and is not shown */
	bool is_content; /* that field is all its type holds, as in std::array */
	bool seeks_owner;
	const char *owner;
};

bool dwarf_type_of(Dwarf_Die *entry, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;
	if (!dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), type) ||
	    dwarf_peel_type(type, type) != 0)
		return false;
	return !dwarf_attr(type, DW_AT_signature, &attribute) ||
	       dwarf_formref_die(&attribute, type);
}

static bool read_number(Dwarf_Die *entry, unsigned name, Dwarf_Word *number)
{
	Dwarf_Attribute attribute;
	return dwarf_formudata(dwarf_attr(entry, name, &attribute), number) == 0;
}

/* 0 if it is not known. */
static uint64_t size_of(Dwarf_Die *type)
{
	Dwarf_Word size;
	return dwarf_aggregate_size(type, &size) == 0 ? size : 0;
}

static bool is_rust(Dwarf_Die *entry)
{
	Dwarf_Die unit;
	return dwarf_diecu(entry, &unit, NULL, NULL) && dwarf_srclang(&unit) == DW_LANG_Rust;
}

static bool is_librarys(struct path *path)
{
	/* Rust gives its types no source file. */
	struct frame type = { dwarf_names_of(path->query.names, &path->type) ?: "",
			      is_rust(&path->type) ? NULL : dwarf_decl_file(&path->type) ?: "/" };
	return frame_is_library(&type, false);
}

static bool is_padding(Dwarf_Die *type)
{
	Dwarf_Die element;
	return dwarf_tag(type) == DW_TAG_array_type && dwarf_type_of(type, &element) &&
	       size_of(&element) == 1;
}

struct member {
	Dwarf_Die entry, type;
	uint64_t start;
	uint64_t merit; /* 0 if it does not hold the bytes */
};

/* Of members that overlap, as in a union, the largest that is no padding has the most merit. */
static uint64_t merit_of(struct member *member, const struct field_query *query)
{
	uint64_t size = size_of(&member->type);
	if (member->start > query->offset || dwarf_hasattr(&member->entry, DW_AT_bit_size))
		return 0;
	/* A flexible array, or a class that another unit defines, lasts until the next member. */
	if (!size)
		return dwarf_tag(&member->type) == DW_TAG_array_type ||
		       dwarf_hasattr(&member->type, DW_AT_declaration);
	if (query->offset - member->start + query->size > size)
		return 0;
	return is_padding(&member->type) ? 2 : 2 + size;
}

struct members {
	struct member best;
	int count;
	bool has_methods, has_locking_method;
};

static void note_method(struct members *members, const char *name)
{
	members->has_methods = true;
	members->has_locking_method |=
		name && (!g_ascii_strcasecmp(name, "lock") || !g_ascii_strcasecmp(name, "wait"));
}

static struct members search_members(struct path *path)
{
	struct members members = { 0 };
	Dwarf_Die entry;
	for (int end = dwarf_child(&path->type, &entry); !end;
	     end = dwarf_siblingof(&entry, &entry)) {
		int tag = dwarf_tag(&entry);
		struct member member = { entry };
		if (tag == DW_TAG_subprogram)
			note_method(&members, dwarf_diename(&entry));
		if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
		    dwarf_hasattr(&entry, DW_AT_declaration) ||
		    !dwarf_type_of(&entry, &member.type))
			continue;
		members.count++;
		/* A virtual base has an expression for its place. */
		if (dwarf_hasattr(&entry, DW_AT_data_member_location) &&
		    !read_number(&entry, DW_AT_data_member_location, &member.start))
			continue;
		if (members.best.merit == 1 && member.start <= path->query.offset)
			members.best.merit = 0;
		member.merit = merit_of(&member, &path->query);
		if (member.merit > members.best.merit)
			members.best = member;
	}
	return members;
}

static bool is_shown(struct path *path, const char *field, bool in_library)
{
	if (in_library)
		return g_str_equal(field, "first") || g_str_equal(field, "second");
	return is_rust(&path->type) || !g_str_has_prefix(field, "__");
}

static void append_field(struct path *path, const char *field, const struct members *members)
{
	bool is_outermost = !path->text->len;
	/* Rust calls the fields of a tuple __0, __1 and so on. */
	g_string_append_printf(path->text, ".%s", field + (g_str_has_prefix(field, "__") ? 2 : 0));
	bool wraps_lock = (members->count == 1 && members->has_methods) ||
			  (members->has_locking_method && !is_outermost);
	if (path->query.kind != DATA_LOCK || !wraps_lock)
		path->kept = path->text->len;
}

static bool enter_member(struct path *path)
{
	struct members members = search_members(path);
	bool in_library = is_librarys(path);
	if (!members.best.merit) {
		path->hidden |= in_library;
		return false;
	}
	if (path->seeks_owner && !in_library && !path->owner)
		path->owner = dwarf_names_of(path->query.names, &path->type);
	const char *field = dwarf_diename(&members.best.entry);
	if (field) {
		path->hidden =
			!is_shown(path, field, in_library) || (path->seeks_owner && !path->owner);
		path->is_content =
			members.count == 1 && dwarf_tag(&path->type) != DW_TAG_union_type;
		if (!path->hidden)
			append_field(path, field, &members);
	}
	path->query.offset -= members.best.start;
	path->type = members.best.type;
	return true;
}

/* The length of each dimension, or 0 where it is open. */
static int read_dimensions(Dwarf_Die *array, uint64_t lengths[MOST_DIMENSIONS])
{
	int count = 0;
	Dwarf_Die range;
	for (int end = dwarf_child(array, &range); !end && count < MOST_DIMENSIONS;
	     end = dwarf_siblingof(&range, &range)) {
		Dwarf_Word length = 0;
		if (!read_number(&range, DW_AT_count, &length) &&
		    read_number(&range, DW_AT_upper_bound, &length))
			length++;
		lengths[count++] = length;
	}
	return count;
}

static bool enter_element(struct path *path)
{
	uint64_t lengths[MOST_DIMENSIONS];
	int count = read_dimensions(&path->type, lengths);
	Dwarf_Die element;
	/* Fortran orders its dimensions the other way. */
	if (!dwarf_type_of(&path->type, &element) || dwarf_hasattr(&path->type, DW_AT_ordering))
		return false;
	bool shown = (!path->hidden || path->is_content) && (!path->seeks_owner || path->owner);
	for (int i = 0; i < count; i++) {
		uint64_t stride = size_of(&element);
		for (int inner = i + 1; inner < count; inner++)
			stride *= lengths[inner];
		if (!stride || path->query.offset % stride + path->query.size > stride)
			return false;
		if (shown) {
			g_string_append_printf(path->text, "[%" PRIu64 "]",
					       path->query.offset / stride);
			path->kept = path->text->len;
		}
		path->query.offset %= stride;
	}
	path->type = element;
	return true;
}

static void descend(struct path *path)
{
	path->query.size = MAX(path->query.size, 1);
	path->kept = path->text->len;
	for (int step = 0; step < MOST_STEPS; step++) {
		int tag = dwarf_tag(&path->type);
		bool has_members = tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
				   tag == DW_TAG_union_type;
		if (!has_members && tag != DW_TAG_array_type)
			break;
		if (has_members ? enter_member(path) : enter_element(path))
			continue;
		if (path->query.offset && !path->hidden && path->kept == path->text->len) {
			g_string_append_printf(path->text, "+%" PRIu64, path->query.offset);
			return;
		}
		break;
	}
	g_string_truncate(path->text, path->kept);
}

void field_path_append(GString *text, Dwarf_Die type, struct field_query query)
{
	descend(&(struct path){ query, type, text });
}

char *field_path_from_type(Dwarf_Die type, struct field_query query, const char **owner)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct path path = { query, type, text, .seeks_owner = true, .owner = *owner };
	descend(&path);
	if (!path.owner || *text->str != '.')
		return NULL;
	*owner = path.owner;
	g_autofree char *plain = plain_name(path.owner);
	return g_strconcat(plain, "::", text->str + 1, NULL);
}
