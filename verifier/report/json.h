/* The pieces of JSON that several commands print. */
#ifndef FENCELINE_REPORT_JSON_H
#define FENCELINE_REPORT_JSON_H

#include "target/report.h"
#include "target/version.h"

#include <jansson.h>

/* A new array of `element` for each `index` below `count`, less those that are NULL. */
#define JSON_LIST(index, count, element)                                                           \
    ({                                                                                             \
        json_t *list_ = json_array();                                                              \
        for (unsigned(index) = 0; (index) < (count); (index)++)                                    \
            json_array_append_new(list_, element);                                                 \
        list_;                                                                                     \
    })

/* Writes a document as a line, and frees it. */
void json_write(json_t *document, size_t flags, FILE *out);

/* An array of the strings in `texts`, which may be NULL. */
json_t *json_texts(const GPtrArray *texts);

/* A string, whatever bytes it holds; null for NULL. */
json_t *json_text(const char *raw);

json_t *json_cell(const Cell *cell, const Mode *mode);
json_t *json_finding(const Finding *finding);

/* The report without its findings. */
json_t *json_head(const Report *report);

#endif
