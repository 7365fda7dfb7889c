/* One function of a profile, line by line and instruction by instruction. */
#ifndef REPORT_ANNOTATION_H
#define REPORT_ANNOTATION_H

#include "model/result.h"
#include "report/function_places.h"

/* Its texts are printable. */
struct annotated_row {
	char *heading; /* the file, or the module and symbol, if this row is the first of them */
	bool follows_gap;
	char *label; /* the line's number, or the address */
	bool is_sampled;
	struct annotated_cost cost;
	char *text;   /* NULL if it could not be shown; a note says why */
	char *origin; /* of an instruction: its line, and what was inlined there; or NULL */
};

struct annotation {
	struct annotated_cost cost;
	GArray *lines, *instructions; /* of struct annotated_row: the sampled ones, with context */
	GPtrArray *notes;	      /* sentences */
};

/* It keeps the binaries that it has read, for the next function. */
struct annotator;

/* With `trusts_source`, a source file is shown even if it is newer than its binary. */
struct annotator *annotator_new(const struct result_list *results, bool trusts_source);
void annotator_free(struct annotator *annotator);
typedef struct annotator Annotator;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Annotator, annotator_free)

struct annotation *annotation_new(struct annotator *annotator, const char *function,
				  const struct annotated_term *terms, size_t term_count);
void annotation_free(struct annotation *annotation);
typedef struct annotation Annotation;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Annotation, annotation_free)

#endif
