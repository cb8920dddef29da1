/* The operands of a PTX barrier: its number, and how many threads meet there. */
#include "match/stated.h"

static uint32_t constant_in(char *operand) {
    char *end;
    uint64_t value = g_ascii_strtoull(g_strstrip(operand), &end, 0);
    return end == operand || end[*end == 'U'] ? MEETING_UNKNOWN : MIN(value, MEETING_UNKNOWN);
}

Meeting meeting_at(const Code *code, uint32_t site, const Intent *intent) {
    if (code->isa->dialect->format != DIALECT_PTX)
        return intent->meeting;
    g_autofree char *text = ptx_unguarded_text(code, site);
    g_auto(GStrv) operands = g_strsplit(text + strcspn(text, " %"), ",", -1);
    /* One that reduces has its result before these two, and its predicate after them. */
    int first = intent->cell.returns, count = (int)g_strv_length(operands) - 2 * first;
    return (Meeting){count > 0 ? constant_in(operands[first]) : MEETING_UNKNOWN,
                     count > 1 ? constant_in(operands[first + 1]) : 0};
}

static bool parts_differ(uint32_t first, uint32_t second) {
    return first != second && first != MEETING_UNKNOWN && second != MEETING_UNKNOWN;
}

bool meetings_differ(Meeting first, Meeting second) {
    return parts_differ(first.number, second.number) || parts_differ(first.threads, second.threads);
}

char *meeting_text(Meeting meeting) {
    GString *text = g_string_new("barrier");
    if (meeting.number != MEETING_UNKNOWN)
        g_string_append_printf(text, " %u", meeting.number);
    if (meeting.threads && meeting.threads != MEETING_UNKNOWN)
        g_string_append_printf(text, " of %u threads", meeting.threads);
    return g_string_free(text, FALSE);
}
