/* The source lines and instructions of the hottest functions, for page/section_source.js. */
#ifndef REPORT_HTML_SOURCE_H
#define REPORT_HTML_SOURCE_H

#include "model/result.h"
#include "store/folder.h"

#include <stdio.h>

/* An element for each point that has a profile. */
void html_put_sources(FILE *out, const struct folder *folder, const struct result_list *results);

#endif
