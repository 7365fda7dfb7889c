#include "base/pattern.h"

#include "base/error.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

struct pattern {
	pcre2_code *code;
	pcre2_match_data *match;
	const char *matched_text; /* NULL unless the last search succeeded */
};

struct pattern *pattern_compile(const char *source, GError **error)
{
	int problem;
	PCRE2_SIZE offset;
	pcre2_code *code = pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED,
					 PCRE2_MATCH_INVALID_UTF, &problem, &offset, NULL);
	if (!code) {
		PCRE2_UCHAR reason[256];
		pcre2_get_error_message(problem, reason, sizeof(reason));
		(void)FAIL(error,
			   "\"%s\" is not a PCRE2 pattern: %s at offset %zu; "
			   "a backslash makes a special character plain",
			   source, (const char *)reason, offset);
		return NULL;
	}
	/* Where this fails, PCRE2 interprets the pattern. */
	pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);

	struct pattern *pattern = g_new0(struct pattern, 1);
	pattern->code = code;
	pattern->match = pcre2_match_data_create_from_pattern(code, NULL);
	return pattern;
}

void pattern_free(struct pattern *pattern)
{
	if (!pattern)
		return;
	pcre2_match_data_free(pattern->match);
	pcre2_code_free(pattern->code);
	g_free(pattern);
}

bool pattern_search(struct pattern *pattern, const char *text, gssize length)
{
	PCRE2_SIZE size = length < 0 ? PCRE2_ZERO_TERMINATED : (PCRE2_SIZE)length;
	int found = pcre2_match(pattern->code, (PCRE2_SPTR)text, size, 0, 0, pattern->match, NULL);
	if (found == PCRE2_ERROR_JIT_STACKLIMIT) /* the interpreter backtracks on the heap */
		found = pcre2_match(pattern->code, (PCRE2_SPTR)text, size, 0, PCRE2_NO_JIT,
				    pattern->match, NULL);
	pattern->matched_text = found >= 0 ? text : NULL;
	return found >= 0;
}

bool pattern_matches(const char *source, const char *text)
{
	g_autoptr(Pattern) pattern = pattern_compile(source, NULL);
	return pattern_search(pattern, text, -1);
}

const size_t *pattern_span(const struct pattern *pattern, unsigned group)
{
	if (!pattern->matched_text || group > pattern_group_count(pattern))
		return NULL;
	const PCRE2_SIZE *span = pcre2_get_ovector_pointer(pattern->match) + 2 * group;
	return span[0] == PCRE2_UNSET ? NULL : span;
}

char *pattern_group(const struct pattern *pattern, unsigned group)
{
	const size_t *span = pattern_span(pattern, group);
	return span ? g_strndup(pattern->matched_text + span[0], span[1] - span[0]) : NULL;
}

unsigned pattern_group_count(const struct pattern *pattern)
{
	return pcre2_get_ovector_count(pattern->match) - 1;
}
