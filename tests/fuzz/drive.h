/* What the fuzz targets share: some bytes go the way of a named file through `check --advice`,
 * `explain` and every format of report. */
#ifndef FENCELINE_FUZZ_DRIVE_H
#define FENCELINE_FUZZ_DRIVE_H

#include "api/survey.h"
#include "input/container/walk.h"
#include "report/answers.h"
#include "report/writers.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct Drive {
    Survey survey;
    Report *report;
} Drive;

static inline GPtrArray *check_and_explain(const Function *function, GString *text, void *unused) {
    (void)unused;
    explain_as_text(function, text);
    explain_as_json(function, text);
    return inspect_function(function, &(Checks){.advice = true});
}

static inline void survey_input(Input *input, void *context) {
    Drive *drive = context;
    drive->survey.made = input;
    survey_run(&drive->survey, NULL, 0, drive->report);
}

static inline void write_every_format(Report *report) {
    FILE *sink = fopen("/dev/null", "we");
    if (!sink)
        abort();
    for (report->format = 0; report->format < FORMAT_COUNT; report->format++)
        report_write(report, sink);
    fclose(sink);
}

/* `target` stands for --target, and may be NULL. The bytes stay on the heap, where ASan sees a read
 * past their end that a mapped file would hide. */
static inline void drive_bytes(const uint8_t *data, size_t size, const Processor *target) {
    g_autoptr(GPtrArray) targets = g_ptr_array_new();
    if (target)
        g_ptr_array_add(targets, (gpointer)target);
    const Edition *edition = target ? &editions[target->last_edition] : newest_edition();
    g_autoptr(Report) report = report_new(FORMAT_TAP, edition);
    Drive drive = {{.settings = {.targets = targets, .edition = edition},
                    .jobs = 1,
                    .visit = check_and_explain},
                   report};
    g_autoptr(Input) input = input_new("input", true, g_bytes_new_static(data, size));
    input->depth = 1; /* or a thin archive would lead to any file on the machine */
    walk_whole(&(Walk){.visit = survey_input, .context = &drive}, input);
    write_every_format(report);
}

static inline bool write_bytes(const char *path, const uint8_t *data, size_t size) {
    FILE *file = fopen(path, "we");
    size_t written = file ? fwrite(data, 1, size, file) : 0;
    return file && !fclose(file) && written == size;
}

/* The processor that the first line names, or NULL. That line is taken off. */
static inline const Processor *take_processor_line(const uint8_t **data, size_t *size) {
    const uint8_t *end = memchr(*data, '\n', *size);
    g_autofree char *name = g_strndup((const char *)*data, end ? end - *data : 0);
    const Processor *processor = processor_named(name);
    if (processor) {
        *size -= end + 1 - *data;
        *data = end + 1;
    }
    return processor;
}

#endif
