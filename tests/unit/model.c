/* The model's tables, and what follows from them for any struct. */
#include "analysis/combine.h"
#include "base/json.h"
#include "quoted_json.h"

static bool combines_numbers(enum rule rule)
{
	return rule != RULE_DROP && rule != RULE_FIRST && rule != RULE_EACH;
}

static void check_rule(const struct model_field *field, enum rule rule)
{
	bool holds_numbers = field->kind == FIELD_MAP && field->type == named_number_type;
	if (combines_numbers(rule))
		g_assert_true(field->kind == FIELD_NUMBER || holds_numbers);
	if (rule == RULE_EACH)
		g_assert_true(field->kind == FIELD_GROUP || field->kind == FIELD_INLINE ||
			      (field->kind == FIELD_MAP && !holds_numbers));
}

static void assert_sound_type(const struct model_type *type)
{
	g_autofree void *value = type_new(type);
	g_autoptr(cJSON) json = type_to_json(type, value, NULL);
	for (const cJSON *member = json->child; member; member = member->next)
		g_assert_true(json_get(json, member->string) == member);
	FOR_EACH_FIELD(field, type) {
		check_rule(field, field->repeats);
		check_rule(field, field->ranks);
		if (field->kind == FIELD_MAP)
			g_assert_cmpint(field->type()->fields->kind, ==, FIELD_KEY);
		if (field->type)
			assert_sound_type(field->type());
	}
}

static void rules_suit_their_members_and_keys_are_distinct(void)
{
	assert_sound_type(result_type());
}

static void members_of_the_wrong_kind_stay_unset(void)
{
	g_autoptr(Run) run =
		from_quoted(run, "{'result':'1','time':[1],'threads':{'tid':1},'perf':[2],"
				 "'window':{'kind':'new','seconds':1e999},'failure':3}");
	g_assert_false(model_is_set(run, run));
}

static void codes_survive_json(void)
{
	g_autoptr(Run) run = model_new(run);
	warnings_add(&run->warnings, WARNING_DRIFT, "by %d%%", 3);
	reason_set(&run->metrics.unavailable, "cycles", REASON_DENIED, "no");
	g_autoptr(cJSON) json = model_to_json(run, run);
	g_assert_cmpstr(json_text(json_get(json, "unavailable"), "cycles"), ==, "no");
	g_assert_cmpstr(json_get(json, "warnings")->child->valuestring, ==, "by 3%");
	g_autoptr(Run) read = model_new(run);
	model_from_json(run, read, json);
	g_assert_cmpint(read->warnings.items[0]->code, ==, WARNING_DRIFT);
	g_assert_cmpint(map_find(&read->metrics.unavailable, "cycles")->code, ==, REASON_DENIED);
}

static void warnings_are_told_apart_by_code_and_subject(void)
{
	g_autoptr(Run) run = model_new(run);
	for (int i = 1; i <= 2; i++) {
		warnings_add(&run->warnings, WARNING_BUSY_MACHINE, "up to %d%%", i);
		warnings_add(&run->warnings, WARNING_SYMBOLS, "lib%d.so has none", i);
		warnings_add(&run->warnings, WARNING_SYMBOLS, "lib%d.so has none", i);
	}
	g_assert_cmpuint(run->warnings.len, ==, 3);
}

static void repeats_and_ranks_combine_by_their_own_rules(void)
{
	g_autoptr(Run) first = from_quoted(
		run, "{'window':{'seconds':1,'latency':{'min':2,'median':3}},'time':{'cpu':4},"
		     "'perf':{'a':1,'b':null},'regions':{'r':{'calls':6,'perf':{'a':8}}}}");
	g_autoptr(Run) second =
		from_quoted(run, "{'window':{'seconds':3,'latency':{'min':1,'median':5}},"
				 "'perf':{'b':5,'a':3},'operations':7}");
	const struct metrics *both[] = { &first->metrics, &second->metrics };
	g_autoptr(Point) point = model_new(point);
	const struct metrics *combined = &point->metrics;

	model_combine(metrics, &point->metrics, both, 2, ACROSS_REPEATS);
	g_assert_cmpfloat(combined->window.seconds, ==, 2);
	g_assert_cmpfloat(combined->window.latency.min, ==, 1);
	g_assert_cmpfloat(combined->window.latency.median, ==, 4);
	g_assert_cmpfloat(combined->time.cpu, ==, 4);
	g_assert_cmpfloat(named_number(&combined->counts.perf, "b"), ==, 5);
	const struct region_metrics *region = map_find(&combined->regions, "r");
	g_assert_cmpfloat(region->calls, ==, 3);
	g_assert_cmpfloat(named_number(&region->counts.perf, "a"), ==, 4);

	model_combine(metrics, &point->metrics, both, 2, ACROSS_RANKS);
	g_assert_cmpfloat(combined->window.seconds, ==, 3);
	g_assert_true(isnan(combined->window.latency.median));
	g_assert_true(isnan(combined->time.cpu));
	g_assert_cmpfloat(combined->operations, ==, 7);
	g_assert_cmpfloat(named_number(&combined->counts.perf, "a"), ==, 4);
	g_assert_true(isnan(named_number(&combined->counts.perf, "b")));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/model/tables", rules_suit_their_members_and_keys_are_distinct);
	g_test_add_func("/model/wrong-kinds", members_of_the_wrong_kind_stay_unset);
	g_test_add_func("/model/codes", codes_survive_json);
	g_test_add_func("/model/warnings", warnings_are_told_apart_by_code_and_subject);
	g_test_add_func("/model/combine", repeats_and_ranks_combine_by_their_own_rules);
	return g_test_run();
}
