/* Baselines. One that is read must be written in a form that reads back as the same. */
#include "report/baseline.h"
#include "drive.h"

static char *written(const Baseline *baseline, size_t *size) {
    char *text;
    FILE *out = open_memstream(&text, size);
    baseline_write(baseline, out);
    fclose(out);
    return text;
}

static void require_round_trip(const Baseline *baseline) {
    size_t size;
    g_autofree char *problem = NULL, *text = written(baseline, &size);
    g_autoptr(Baseline) again = baseline_parse("again", text, size, &problem);
    if (!again)
        abort();
    for (unsigned i = 0; i < baseline->entries->len; i++) {
        const BaselineEntry *entry = baseline->entries->pdata[i];
        if (baseline_entry(again, entry->fields)->count != entry->count)
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *problem = NULL;
    g_autoptr(Report) report = report_new(FORMAT_TAP, newest_edition());
    report->baseline = baseline_parse("input", (const char *)data, size, &problem);
    if (!report->baseline == !problem)
        abort();
    if (problem)
        return 0;
    require_round_trip(report->baseline);
    report_add_subject(report, "gfx942", "function", NULL);
    baseline_apply(report, (BaselineScope){.has_notes = true, .has_unchecked = true});
    write_every_format(report);
    baseline_free(report->baseline);
    return 0;
}
