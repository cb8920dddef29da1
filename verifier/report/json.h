/* The pieces of JSON that several commands print. */
#ifndef FENCELINE_REPORT_JSON_H
#define FENCELINE_REPORT_JSON_H

#include "target/report.h"
#include "target/version.h"

#include <jansson.h>

/* A string, whatever bytes it holds; null for NULL. */
json_t *json_text(const char *raw);

json_t *json_cell(const Cell *cell, const Mode *mode);
json_t *json_finding(const Finding *finding);

/* The report without its findings. */
json_t *json_head(const Report *report);

#endif
