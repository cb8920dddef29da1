/* Takes off what a terminal, a web page or a log adds to the lines of a listing. */
#include "input/assembly_lines.h"

#define NO_BREAK_SPACE "\xc2\xa0"
#define COLOUR "\x1b["

/* "2027-01-02T10:00:00.5Z ", "[10:00:00] ", or the "    12<tab>" of cat -n. */
static size_t margin_length(Text line) {
    Text number = {past_any_of(line, " "), line.end};
    const char *end = past_any_of(number, "0123456789");
    if (end > number.at && end < line.end && *end == '\t')
        return end + 1 - line.at;
    Text stamp = {line.at + text_starts_with(line, "["), line.end};
    end = past_any_of(stamp, "0123456789-:.,+TZ");
    if (end > stamp.at && end[-1] != ':' && text_starts_with((Text){end, line.end}, " ") &&
        !memchr(stamp.at, ':', end - stamp.at)) /* a date, and then the time */
        end = past_any_of((Text){end + 1, line.end}, "0123456789:.,+Z");
    const char *colon = memchr(stamp.at, ':', end - stamp.at);
    if (!colon || !g_ascii_isdigit(*stamp.at) || !memchr(colon + 1, ':', end - colon - 1))
        return 0;
    end += end < line.end && *end == ']';
    return end + (end < line.end && *end == ' ') - line.at;
}

static void append_plain(GString *plain, Text line) {
    while (!text_is_empty(line)) {
        if (take_prefix(&line, COLOUR)) {
            line.at = past_any_of(line, "0123456789;?");
            line.at += !text_is_empty(line);
        } else {
            g_string_append_c(plain, take_prefix(&line, NO_BREAK_SPACE) ? ' ' : *line.at++);
        }
    }
}

GBytes *without_decoration(GBytes *bytes) {
    Text text = text_of_file(bytes), rest = text;
    bool has_margin = margin_length(text_take_line(&rest));
    has_margin = has_margin && margin_length(text_take_line(&rest));
    const char *high = memchr(text.at, *NO_BREAK_SPACE, text_length(text));
    if (!has_margin && !memchr(text.at, *COLOUR, text_length(text)) &&
        !(high && text_find((Text){high, text.end}, NO_BREAK_SPACE)))
        return g_bytes_ref(bytes);
    GString *plain = g_string_sized_new(text_length(text));
    while (!text_is_empty(text)) {
        Text line = text_take_line(&text);
        line.at += has_margin ? margin_length(line) : 0;
        append_plain(plain, line);
        g_string_append_c(plain, '\n');
    }
    return g_string_free_to_bytes(plain);
}

bool is_shell_prompt(Text line) {
    const char *space = memchr(line.at, ' ', text_length(line));
    Text first = text_trimmed((Text){line.at, space ? space : line.end});
    return text_is(first, "$") || (text_find(first, "@") && text_find(first, ":") &&
                                   !strchr("/;#", *first.at) && text_ends_with(first, "$"));
}
