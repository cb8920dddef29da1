#include "input/listing_transcripts.h"

Transcript transcript_new(void) {
    return (Transcript){g_string_new(NULL), .lines = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
}

void transcript_clear(Transcript *transcript) {
    if (transcript->text)
        g_string_free(transcript->text, TRUE);
    g_clear_pointer(&transcript->lines, g_array_unref);
}

void transcript_end_line(Transcript *transcript, uint32_t line) {
    g_string_append_c(transcript->text, '\n');
    g_array_append_val(transcript->lines, line);
}

static void add_line(Transcript *transcript, const char *text, uint32_t line) {
    g_string_append(transcript->text, text);
    transcript_end_line(transcript, line);
}

void transcript_open_function(Transcript *transcript, Text name, uint32_t line) {
    g_autofree char *quotable = g_strdelimit(text_copy(name), "\"\\", '\'');
    add_line(transcript, DISASSEMBLY_HEADING, line);
    add_line(transcript, ".text", line);
    g_string_append_printf(transcript->text, ".type \"%s\",@function", quotable);
    transcript_end_line(transcript, line);
    g_string_append_printf(transcript->text, "\t\"%s\":", quotable);
    transcript_end_line(transcript, line);
}

void transcript_close_function(Transcript *transcript, uint32_t line) {
    add_line(transcript, ".size", line);
}

Listing *transcript_read(Transcript *transcript) {
    g_autoptr(GBytes) bytes = g_string_free_to_bytes(g_steal_pointer(&transcript->text));
    return listing_of_bytes(bytes, g_steal_pointer(&transcript->lines));
}
