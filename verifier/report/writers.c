#include "report/writers.h"

void report_write(const Report *report, FILE *out) {
    static void (*const writers[FORMAT_COUNT])(const Report *, FILE *) = {
        report_write_text,  report_write_tap,   report_write_json,
        report_write_sarif, report_write_junit, report_write_html};
    writers[report->format](report, out);
}
