/* report.html: one file that holds its data, scripts and styles, and fetches nothing. */
#ifndef REPORT_HTML_H
#define REPORT_HTML_H

#include "model/result.h"
#include "store/folder.h"

/* A profile that cannot be read is no error: the page gives the reason in its place. */
bool html_report_write(const struct folder *folder, const struct result_list *results,
		       GError **error);

/* The same, with the source lines and instructions of the hottest functions. */
bool html_report_write_with_source(const struct folder *folder, const struct result_list *results,
				   GError **error);

/* Shows the call trees that differential_of_comparison has loaded. */
bool html_comparison_write(const struct folder *folder, const struct comparison *comparison,
			   GError **error);

#endif
