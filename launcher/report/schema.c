#include "report/schema.h"

#include "base/json.h"
#include "model/result.h"

/* The keys that readers may count on, by struct. A key with "!" is never null either. */
static const char *const required_keys[][2] = {
	{ "result", "format! config! plan! env! load_results cleanup_results unit! measure! "
		    "warnings! scaling! bench_results!" },
	{ "stored_plan", "file_name! threads! repeat" },
	{ "environment", "os_release hostname cpu_num cpu_speed" },
	{ "measure", "kind! lower_is_better" },
	{ "merged_part", "env!" },
	{ "point", "thread_cnt bench_results! summary! perf pcm! bandwidth time regions profile! "
		   "unavailable runs!" },
	{ "summary", "count median low high speedup" },
	{ "point_profiles", "folded svg wait_folded samples" },
	{ "point_scaling", "lost causes! cause finding!" },
	{ "code_place", "name" },
	{ "region_metrics", "calls" },
	{ "bandwidth_metrics", "source!" },
	{ "run", "status result" },
};

static const char *const unit_words[] = {
	[UNIT_SECONDS] = "in seconds",
	[UNIT_BYTES] = "in bytes",
	[UNIT_BYTES_PER_SECOND] = "in bytes per second",
	[UNIT_SHARE] = "as a share of 1",
	[UNIT_PATH] = "relative to the result folder",
};

/* `types` gathers the structs that need a definition. */
static void set_reference(cJSON *schema, const struct model_type *type, GPtrArray *types)
{
	g_autofree char *reference = g_strconcat("#/$defs/", type->name, NULL);
	json_set_text(schema, "$ref", reference);
	if (!g_ptr_array_find(types, type, NULL))
		g_ptr_array_add(types, (void *)type);
}

static void set_type(cJSON *schema, const char *name, bool nullable)
{
	json_set(schema, "type",
		 nullable ? cJSON_CreateStringArray((const char *[]){ name, "null" }, 2)
			  : cJSON_CreateString(name));
}

static void describe_value(cJSON *schema, const struct model_field *field, bool nullable)
{
	static const char *const json_types[] = {
		[FIELD_NUMBER] = "number", [FIELD_SWITCH] = "boolean", [FIELD_INTEGER] = "integer",
		[FIELD_FLAG] = "boolean",  [FIELD_TEXT] = "string",    [FIELD_TEXTS] = "array",
		[FIELD_GROUP] = "object",  [FIELD_LIST] = "array",     [FIELD_MAP] = "object",
	};
	if (field->kind == FIELD_CHOICE) {
		cJSON *names = json_array(schema, "enum");
		for (const char *const *name = field->choices(); !*name || **name; name++) {
			if (*name || nullable)
				cJSON_AddItemToArray(names, *name ? cJSON_CreateString(*name)
								  : cJSON_CreateNull());
		}
	} else if (field->kind != FIELD_DOCUMENT) {
		bool always_set = field->kind == FIELD_FLAG ||
				  (field->kind == FIELD_INTEGER && !field->may_be_null);
		set_type(schema, json_types[field->kind], nullable && !always_set);
	} else if (!nullable) {
		set_type(schema, "object", false);
	}
	if (field->kind == FIELD_TEXT && field->unit == UNIT_PATH)
		json_set_text(schema, "pattern", "^[^/]");
}

static void describe_item(cJSON *schema, const struct model_field *list, const char *only,
			  GPtrArray *types)
{
	if (list->kind == FIELD_TEXTS) {
		set_type(schema, "string", true);
	} else if (only) {
		describe_value(schema, type_field(list->type(), only), true);
	} else if (list->as_tuples) {
		set_type(schema, "array", false);
	} else {
		set_type(schema, "object", list->null_items);
		set_reference(schema, list->type(), types);
	}
}

static void describe_member(cJSON *schema, const struct model_type *type,
			    const struct model_field *field, bool nullable, GPtrArray *types)
{
	const struct model_field *owner = field_owner(type, field);
	describe_value(schema, owner, nullable);
	if (owner->kind == FIELD_GROUP)
		set_reference(schema, field->type(), types);
	else if (owner->kind == FIELD_MAP)
		describe_item(json_object(schema, "additionalProperties"), owner, field->only,
			      types);
	else if (owner->kind == FIELD_LIST || owner->kind == FIELD_TEXTS)
		describe_item(json_object(schema, "items"), owner, field->only, types);
	const char *unit = unit_words[field->unit];
	g_autofree char *description =
		g_strjoin(", ", field->title ?: unit, field->title ? unit : NULL, NULL);
	if (*description)
		json_set_text(schema, "description", description);
}

static void describe_members(cJSON *schema, const struct model_type *type, const char *prefix,
			     GStrv required, GPtrArray *types)
{
	FOR_EACH_FIELD(field, type) {
		g_autofree char *key = g_strconcat(prefix, field_key(field), NULL);
		g_autofree char *never_null = g_strconcat(key, "!", NULL);
		if (field->kind == FIELD_INLINE && field->prefix)
			describe_members(schema, field->type(), field->prefix, required, types);
		else if (field->kind == FIELD_INLINE)
			set_reference(json_append(json_array(schema, "allOf")), field->type(),
				      types);
		else if (field->kind != FIELD_KEY && field->kind != FIELD_OWNED)
			describe_member(
				json_object(json_object(schema, "properties"), key), type, field,
				!g_strv_contains((const char **)required, never_null), types);
	}
}

static cJSON *describe_struct(const struct model_type *type, GPtrArray *types)
{
	const char *keys = "";
	for (size_t i = 0; i < G_N_ELEMENTS(required_keys); i++) {
		if (g_str_equal(required_keys[i][0], type->name))
			keys = required_keys[i][1];
	}
	g_auto(GStrv) required = g_strsplit(keys, " ", -1);
	cJSON *schema = cJSON_CreateObject();
	for (char **key = required; *key; key++) {
		g_autofree char *bare = g_strndup(*key, strcspn(*key, "!"));
		cJSON_AddItemToArray(json_array(schema, "required"), cJSON_CreateString(bare));
	}
	describe_members(schema, type, "", required, types);
	return schema;
}

/* Spreads `levels` levels of objects over lines, so that each property gets one line. */
static void print_value(FILE *out, const cJSON *value, int indent, int levels)
{
	if (!levels || !cJSON_IsObject(value)) {
		g_autofree char *text = cJSON_PrintUnformatted(value);
		fputs(text, out);
		return;
	}
	for (const cJSON *member = value->child; member; member = member->next) {
		fprintf(out, "%c\n%*s\"%s\": ", member == value->child ? '{' : ',', indent + 2, "",
			member->string);
		print_value(out, member, indent + 2,
			    g_str_equal(member->string, "properties") ? 1 : levels - 1);
	}
	fputs(" }", out);
}

void schema_print(FILE *out)
{
	g_autoptr(GPtrArray) types = g_ptr_array_new();
	g_autoptr(cJSON) schema = cJSON_CreateObject();
	json_set_text(schema, "$schema", "https://json-schema.org/draft/2020-12/schema");
	json_set_text(schema, "title", "A shumai-exec result");
	json_set_text(schema, "description",
		      "One configuration's NAME.json. What was not measured is null, never 0. "
		      "Further keys may appear.");
	set_type(schema, "object", false);
	set_reference(schema, result_type(), types);
	cJSON *definitions = json_object(schema, "$defs");
	for (guint i = 0; i < types->len; i++) {
		const struct model_type *type = types->pdata[i];
		json_set(definitions, type->name, describe_struct(type, types));
	}
	cJSON *result = json_get(json_get(definitions, "result"), "properties");
	json_set_number(json_get(result, "format"), "const", RESULT_FORMAT);
	json_set(json_get(result, "config"), "required",
		 cJSON_CreateStringArray((const char *[]){ "name" }, 1));
	print_value(out, schema, 0, 4);
	fputc('\n', out);
}
