/* One writer for each format. */
#ifndef FENCELINE_REPORT_WRITERS_H
#define FENCELINE_REPORT_WRITERS_H

#include "target/report.h"

void report_write(const Report *report, FILE *out);
void report_write_text(const Report *report, FILE *out);
void report_write_tap(const Report *report, FILE *out);
void report_write_json(const Report *report, FILE *out);
void report_write_sarif(const Report *report, FILE *out);
void report_write_junit(const Report *report, FILE *out);
void report_write_html(const Report *report, FILE *out);

#endif
