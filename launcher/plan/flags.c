#include "plan/flags.h"

#include "base/error.h"
#include "base/nearest.h"

#include <getopt.h>
#include <string.h>

/* getopt's codes: an operand, and where ours start for flags without a letter. */
enum {
	CODE_OPERAND = 1,
	FIRST_LONG_CODE = 256,
};

static int code_of(const GPtrArray *flags, unsigned index)
{
	const struct flag *flag = flags->pdata[index];
	return flag->letter ? flag->letter : FIRST_LONG_CODE + (int)index;
}

static const struct flag *flag_with_code(const GPtrArray *flags, int code)
{
	for (unsigned i = 0; i < flags->len; i++)
		if (code_of(flags, i) == code)
			return flags->pdata[i];
	return NULL;
}

static struct option *getopt_tables(const GPtrArray *flags, GString *letters)
{
	struct option *table = g_new0(struct option, flags->len + 1);
	for (unsigned i = 0; i < flags->len; i++) {
		const struct flag *flag = flags->pdata[i];
		table[i] =
			(struct option){ flag->name, flag->value ? required_argument : no_argument,
					 NULL, code_of(flags, i) };
		if (flag->letter)
			g_string_append_printf(letters, "%c%s", flag->letter,
					       flag->value ? ":" : "");
	}
	return table;
}

static bool refuse_unknown(const GPtrArray *flags, const char *word, GError **error)
{
	g_autofree char *typed = g_strndup(word, strcspn(word, "="));
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	for (unsigned i = 0; i < flags->len; i++)
		g_ptr_array_add(names,
				g_strconcat("--", ((struct flag *)flags->pdata[i])->name, NULL));
	g_autofree char *near = nearest_names(typed, (const char **)names->pdata, names->len);
	return FAIL(error, "unknown option %s%s", typed, *near ? near : "; --help lists them");
}

static bool refuse(const GPtrArray *flags, const char *word, GError **error)
{
	const struct flag *flag = flag_with_code(flags, optopt);
	if (!flag)
		return refuse_unknown(flags, word, error);
	if (flag->value)
		return FAIL(error, "--%s needs a value: %s", flag->name, flag->value);
	return FAIL(error, "--%s takes no value", flag->name);
}

GArray *flags_scan(const GPtrArray *flags, int argc, char **argv, enum operand_rule rule,
		   GStrv *operands, GError **error)
{
	/* Neither mode reorders argv. The colon keeps getopt from printing. */
	g_autoptr(GString) letters = g_string_new(rule == OPERANDS_ANYWHERE ? "-:" : "+:");
	g_autofree struct option *table = getopt_tables(flags, letters);
	g_autoptr(GArray) given = g_array_new(false, false, sizeof(struct given_flag));
	g_autoptr(GStrvBuilder) rest = g_strv_builder_new();

	optind = 0;
	for (int word = 1, code; (code = getopt_long(argc, argv, letters->str, table, NULL)) != -1;
	     word = optind) {
		if (code == '?' || code == ':') {
			refuse(flags, argv[word], error);
			return NULL;
		}
		struct given_flag one = { flag_with_code(flags, code), optarg };
		/* getopt reads -t=2 as the value "=2". */
		if (optarg == argv[word] + 2 && *optarg == '=')
			one.value++;
		if (code == CODE_OPERAND)
			g_strv_builder_add(rest, optarg);
		else
			g_array_append_val(given, one);
	}
	for (int i = optind; i < argc; i++)
		g_strv_builder_add(rest, argv[i]);
	*operands = g_strv_builder_end(rest);
	return g_steal_pointer(&given);
}
