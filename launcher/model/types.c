/* Expands tables.def into a description of each struct, and the names of each enum's values. */
#include "model/model.h"

#include "flamegraph/call_tree.h"

/* A row's option replaces the default that its kind gives. */
#pragma GCC diagnostic ignored "-Woverride-init"

// clang-format off
#define NONE			UNIT_NONE
#define SECONDS			UNIT_SECONDS
#define BYTES			UNIT_BYTES
#define BYTES_PER_SECOND	UNIT_BYTES_PER_SECOND
#define SHARE			UNIT_SHARE
#define PATH			UNIT_PATH

#define DROP			RULE_DROP
#define FIRST			RULE_FIRST
#define EACH			RULE_EACH
#define MEAN			RULE_MEAN
#define PER_RUN			RULE_PER_RUN
#define SUM			RULE_SUM
#define SUM_GIVEN		RULE_SUM_GIVEN
#define LEAST			RULE_LEAST
#define MOST			RULE_MOST

#define OPTIONAL		.if_unset = UNSET_OPTIONAL
#define NULL_IF_EMPTY		.if_unset = UNSET_NULL_IF_EMPTY
#define ALWAYS			.if_unset = UNSET_ALWAYS
#define ONLY(member)		.only = #member

#define ENUM(name) const char *const *name##_names(void) { static const char *const names[] = {
#define VALUE(constant, text) text,
#define END_ENUM "" }; return names; }

#define STRUCT(name) \
	const struct model_type *name##_type(void) { \
		typedef struct name self; \
		static const char type_name[] = #name; \
		static const struct model_field fields[] = {
#define END \
		{ NULL } }; \
		static const struct model_type type = { type_name, sizeof(self), fields }; \
		return &type; \
	}
#define MEMBER(c_type, name, kind, ...) { #name, FIELD_##kind, offsetof(self, name), __VA_ARGS__ },
#define COLUMN(key, list, ...) \
	{ #key, FIELD_COLUMN, offsetof(self, list), .only = NULL, __VA_ARGS__ },
#define OWNED(c_type, name, free) \
	{ #name, FIELD_OWNED, offsetof(self, name), .destroy = (GDestroyNotify)(free) },
// clang-format on
#include "model/tables.def"
