/* The options of a run. Flags, config keys, help, manual and completions all read this table. */
#ifndef PLAN_OPTIONS_H
#define PLAN_OPTIONS_H

#include "plan/flags.h"
#include "plan/types.h"

#define DEFAULT_PCM_URL "http://localhost:9738"

enum {
	MAX_THREADS = 65536,
};

/* How a value is read, and the type of the member that receives it. */
enum option_kind {
	OPTION_SWITCH,	     /* bool */
	OPTION_COUNT,	     /* int, from `least` to `most` */
	OPTION_COUNT_OR_ALL, /* the same, or PROFILE_RUNS_ALL */
	OPTION_SECONDS,	     /* double; 0 only if `least` is */
	OPTION_AMOUNT,	     /* double */
	OPTION_SHARE,	     /* double */
	OPTION_CHOICE,	     /* int: the place among the flag's choices */
	OPTION_NUMBERS,	     /* GArray of at most `longest` ints, ascending */
	OPTION_SHARD,	     /* `shard` and `shard_count` of the plan */
	OPTION_TEXT,	     /* char *, as are all below */
	OPTION_WORD,	     /* one of the flag's choices */
	OPTION_PATTERN,	     /* with at least `least` capture groups */
	OPTION_NAMES,	     /* with commas between them */
	OPTION_COMMAND,	     /* a command line that can be split */
	OPTION_CAPTURES,     /* lines of NAME=REGEX */
	OPTION_CPUS,
	OPTION_PLACEMENT /* compact, spread or a CPU list */
};

struct run_option {
	struct flag flag;
	enum option_kind kind;
	size_t offset;	 /* in struct settings, or in struct plan: */
	bool whole_plan; /* it cannot differ between configurations */
	int least, most;
	unsigned longest;
	const char *fallback; /* the default, as it would be typed */
	const char *heading;  /* on the first row of a group */
};

/* A row without a name ends it. */
extern const struct run_option run_options[];

/* By name or config key; NULL if there is none. */
const struct run_option *option_named(const char *name);
char *option_key(const struct run_option *option);
/* Appends a pointer to each row's flag. The flag comes first, so it also points to the row. */
void options_add_flags(GPtrArray *flags);
bool option_takes_list(const struct run_option *option);
/* What goes between the values of a list. */
const char *option_separator(const struct run_option *option);

/* Reads the text into the option's member of `owner`, a struct settings or plan. */
bool option_set(const struct run_option *option, void *owner, const char *text, GError **error);
/* "1%", or a small bare share such as 0.01. It is above 0. */
bool option_read_share(const char *text, double *value, GError **error);

#endif
