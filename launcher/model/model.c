#include "model/model.h"

void text_set(char **text, const char *bytes)
{
	char *valid = bytes ? g_utf8_make_valid(bytes, -1) : NULL;
	g_free(*text);
	*text = valid;
}

void text_take(char **text, char *bytes)
{
	text_set(text, bytes);
	g_free(bytes);
}

void texts_add(struct text_list *texts, const char *bytes)
{
	list_add(texts, bytes ? g_utf8_make_valid(bytes, -1) : NULL);
}

void numbers_add(struct number_list *numbers, double value)
{
	model_append(number, numbers)->value = value;
}

double named_number(const struct named_number_list *map, const char *name)
{
	const struct named_number *item = map_find(map, name);
	return item ? item->value : NAN;
}

void named_number_set(struct named_number_list *map, const char *name, double value)
{
	map_item(named_number, map, name)->value = value;
}

bool warnings_have(const struct warning_list *warnings, const struct warning *warning)
{
	bool by_text = warning->code == WARNING_UNCODED || warning->code >= WARNING_SYMBOLS;
	FOR_EACH(known, *warnings) {
		if (by_text ? g_strcmp0(known->text, warning->text) == 0
			    : known->code == warning->code)
			return true;
	}
	return false;
}

static void add_warning(struct warning_list *warnings, const struct warning *warning)
{
	if (!warnings_have(warnings, warning))
		list_add(warnings, model_copy(warning, warning));
}

void warnings_add(struct warning_list *warnings, enum warning_code code, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *bytes = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *text = g_utf8_make_valid(bytes, -1);
	add_warning(warnings, &(struct warning){ text, code });
}

void warnings_add_mismatch(struct warning_list *warnings)
{
	warnings_add(warnings, WARNING_MISMATCHED_MARKERS,
		     "some begins and ends had no partner on their own thread: an end without a "
		     "begin was ignored, and a begin without an end was measured until its thread "
		     "ended");
}

void warnings_merge(struct warning_list *into, const struct warning_list *from)
{
	FOR_EACH(warning, *from)
		add_warning(into, warning);
}

void reason_set(struct reason_list *reasons, const char *name, enum reason_code code,
		const char *text)
{
	struct reason *reason = map_item(reason, reasons, name);
	reason->code = code;
	text_set(&reason->text, text);
}

void reason_remove(struct reason_list *reasons, const char *name)
{
	struct reason *removed = map_find(reasons, name);
	unsigned kept = 0;
	FOR_EACH(reason, *reasons) {
		if (reason != removed)
			reasons->items[kept++] = reason;
	}
	reasons->len = kept;
	model_free(reason, removed);
}

const char *reason_text(const struct reason_list *reasons, const char *name)
{
	const struct reason *reason = map_find(reasons, name);
	return reason ? reason->text : NULL;
}
