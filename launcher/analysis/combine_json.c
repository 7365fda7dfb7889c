#include "analysis/combine_json.h"

#include <math.h>

#include "analysis/statistics.h"

GPtrArray *members_of_each(const GPtrArray *parents, const char *key)
{
	GPtrArray *members = g_ptr_array_sized_new(parents->len);
	for (guint i = 0; i < parents->len; i++) {
		cJSON *member = json_get(parents->pdata[i], key);
		if (member)
			g_ptr_array_add(members, member);
	}
	return members;
}

GArray *numbers_of_each(const GPtrArray *parents, const char *key)
{
	GArray *sample = sample_new();
	for (guint i = 0; i < parents->len; i++)
		sample_add(sample, json_number(parents->pdata[i], key));
	return sample;
}

static double combine_numbers(const GPtrArray *values, enum combination how)
{
	double sum = 0;
	double least = INFINITY;
	double most = -INFINITY;
	guint count = 0;
	for (guint i = 0; i < values->len; i++) {
		const cJSON *value = values->pdata[i];
		if (!cJSON_IsNumber(value))
			continue;
		sum += value->valuedouble;
		least = fmin(least, value->valuedouble);
		most = fmax(most, value->valuedouble);
		count++;
	}
	switch (how) {
	case COMBINE_MEAN:
		return least == most ? least : sum / count;
	case COMBINE_SUM:
		return count == values->len ? sum : NAN;
	case COMBINE_MIN:
		return least;
	default:
		return most;
	}
}

static cJSON *combine_objects(const GPtrArray *values, enum combination how)
{
	cJSON *combined = cJSON_CreateObject();
	for (guint i = 0; i < values->len; i++) {
		const cJSON *value = values->pdata[i];
		if (!cJSON_IsObject(value))
			continue;
		/* The values mostly list their members in one order, which spares the search. */
		const cJSON *expected = combined->child;
		const cJSON *member;
		cJSON_ArrayForEach(member, value) {
			if (expected && g_str_equal(expected->string, member->string))
				expected = expected->next;
			else if (!json_get(combined, member->string))
				combine_member(combined, values, member->string, how);
		}
	}
	return combined;
}

/* The value that decides the kind of the combination; NULL if that is null. */
static const cJSON *model_among(const GPtrArray *values, enum combination how)
{
	const cJSON *model = NULL;
	for (guint i = values->len; i-- > 0;) {
		if (!cJSON_IsNull(values->pdata[i]))
			model = values->pdata[i];
		else if (how == COMBINE_SUM)
			return NULL;
	}
	return model;
}

void combine_member(cJSON *into, const GPtrArray *parents, const char *key, enum combination how)
{
	g_autoptr(GPtrArray) values = members_of_each(parents, key);
	const cJSON *model = model_among(values, how);
	if (cJSON_IsObject(model))
		json_set(into, key, combine_objects(values, how));
	else if (!cJSON_IsNumber(model))
		json_set(into, key, model ? cJSON_Duplicate(model, true) : cJSON_CreateNull());
	else if (g_str_equal(key, "min"))
		json_set_number(into, key, combine_numbers(values, COMBINE_MIN));
	else if (g_str_equal(key, "max"))
		json_set_number(into, key, combine_numbers(values, COMBINE_MAX));
	else
		json_set_number(into, key, combine_numbers(values, how));
}
