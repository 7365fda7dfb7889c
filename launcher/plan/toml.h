/* A TOML document as a tree in file order, with the line of every value. */
#ifndef PLAN_TOML_H
#define PLAN_TOML_H

#include <glib.h>

G_BEGIN_DECLS

enum toml_kind {
	TOML_TABLE,
	TOML_ARRAY,
	TOML_TEXT, /* dates and times too */
	TOML_NUMBER,
	TOML_BOOLEAN,
};

struct toml_node {
	enum toml_kind kind;
	char *key; /* NULL within an array, and at the root */
	unsigned line;
	char *text;	     /* of a single value: whole numbers in decimal, others as typed */
	GPtrArray *children; /* of a table or an array */
};

/* Takes UTF-8 without a byte order mark. An error begins with "line N: ". */
struct toml_node *toml_parse(const char *text, GError **error);
void toml_free(struct toml_node *node);
typedef struct toml_node TomlNode;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TomlNode, toml_free)

G_END_DECLS

#endif
