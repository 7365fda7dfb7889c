#include "analysis/combine.h"

/* The same struct, or the same member, of several runs. */
struct operands {
	const void *const *values;
	unsigned count;
	enum across across;
	double presence; /* the share of the runs that have the enclosing item of a map */
};

static void combine_members(const struct model_type *type, void *into, struct operands parents,
			    enum rule rule_of_map);

static double combine_numbers(struct operands numbers, enum rule rule)
{
	double sum = 0, least = NAN, most = NAN;
	unsigned measured = 0;
	for (unsigned i = 0; i < numbers.count; i++) {
		double value = *(const double *)numbers.values[i];
		if (!isfinite(value))
			continue;
		sum += value;
		least = fmin(least, value);
		most = fmax(most, value);
		measured++;
	}
	/* Equal values keep their exact value, which a sum might round. */
	double mean = least == most ? least : sum / measured;
	switch (rule) {
	case RULE_SUM:
		return measured && measured == numbers.count ? sum : NAN;
	case RULE_SUM_GIVEN:
		return measured ? sum : NAN;
	case RULE_LEAST:
		return least;
	case RULE_MOST:
		return most;
	default:
		return rule == RULE_PER_RUN ? mean * numbers.presence : mean;
	}
}

static void combine_maps(const struct model_type *type, struct list *into, struct operands maps,
			 enum rule rule)
{
	for (unsigned i = 0; i < maps.count; i++) {
		const struct list *map = maps.values[i];
		for (unsigned place = 0; place < map->len; place++)
			map_ensure(type, into, *(char **)map->items[place], place);
	}
	g_autofree const void **items = g_new(const void *, maps.count);
	for (unsigned place = 0; place < into->len; place++) {
		struct operands found = { items, 0, maps.across, maps.presence };
		for (unsigned i = 0; i < maps.count; i++) {
			items[found.count] =
				map_lookup(maps.values[i], *(char **)into->items[place], place);
			found.count += items[found.count] != NULL;
		}
		if (rule == RULE_EACH)
			found.presence = (double)found.count / maps.count;
		combine_members(type, into->items[place], found, rule);
	}
}

static void combine_member(const struct model_field *field, void *into, struct operands members,
			   enum rule rule)
{
	if (field->kind == FIELD_MAP) {
		combine_maps(field->type(), into, members, rule);
	} else if (rule == RULE_EACH) {
		combine_members(field->type(), into, members, RULE_EACH);
	} else if (rule != RULE_FIRST) {
		*(double *)into = combine_numbers(members, rule);
	} else {
		unsigned first = 0;
		while (first < members.count && !field_is_set(field, members.values[first]))
			first++;
		if (first < members.count)
			field_copy(field, into, members.values[first]);
	}
}

/* A map of plain numbers or texts gives its own rule to its items. */
static void combine_members(const struct model_type *type, void *into, struct operands parents,
			    enum rule rule_of_map)
{
	g_autofree const void **members = g_new(const void *, parents.count);
	FOR_EACH_FIELD(field, type) {
		enum rule own = parents.across == ACROSS_RANKS ? field->ranks : field->repeats;
		enum rule rule = rule_of_map == RULE_EACH ? own : rule_of_map;
		if (rule == RULE_DROP || field->kind == FIELD_KEY)
			continue;
		for (unsigned i = 0; i < parents.count; i++)
			members[i] = field_in(field, parents.values[i]);
		struct operands operands = parents;
		operands.values = members;
		combine_member(field, field_in(field, into), operands, rule);
	}
}

void type_combine(const struct model_type *type, void *into, const void *const *parts,
		  unsigned count, enum across across)
{
	type_clear(type, into);
	combine_members(type, into, (struct operands){ parts, count, across, 1 }, RULE_EACH);
}
