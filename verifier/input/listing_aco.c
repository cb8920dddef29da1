/* The shaders in what Mesa's ACO prints under RADV_DEBUG, less the IR and statistics around them.
 */
#include "input/assembly.h"
#include "input/listing_transcripts.h"

enum { WORD_DIGITS = 8, MOST_REPEATS = 1024, MOST_GROWTH = 64, LEAST_ROOM = 1 << 24 };

static bool is_label(Text line) {
    return !text_is_empty(text_take_name(&line)) && text_take(&line, ':') &&
           text_is_empty(text_statement(line));
}

/* The words in "instruction ; 7e000280 00000001". Empty if there are none. */
static Text encoding_of(Text line) {
    Text words = {text_find(line, "; "), line.end};
    uint64_t word;
    if (!words.at)
        return (Text){0};
    Text rest = words = text_trimmed((Text){words.at + 1, words.end});
    return text_take_hexadecimal(&rest, &word) == WORD_DIGITS ? words : (Text){0};
}

/* Where LLVM cannot disassemble one, ACO has words such as "integer addition + clamp". */
static void append_instruction(GString *text, Text line) {
    Text words = encoding_of(line), statement = text_statement(line);
    if (text_is_empty(words) ||
        !(text_find(statement, " + ") || text_starts_with(statement, "("))) {
        text_append(g_string_append_c(text, '\t'), line);
        return;
    }
    g_string_append(text, "\t.long ");
    for (const char *separator = "0x"; !text_is_empty(words); separator = ", 0x")
        text_append(g_string_append(text, separator), text_take_word(&words));
}

/* 0 unless it is "(then repeated 3 times)". */
static int64_t repeats_in(Text line) {
    int64_t count;
    bool is_stated = take_prefix(&line, "(then repeated ") && text_take_integer(&line, &count);
    return is_stated && count > 0 && count <= MOST_REPEATS ? count : 0;
}

static bool starts_shader(Text line, Text rest) {
    if (!text_is(line, "BB0:") && !text_is(line, "disasm:"))
        return false;
    for (unsigned labels = 0; labels < MOST_GROWTH && is_label(line); labels++)
        line = text_trimmed(text_take_line(&rest));
    return !text_is_empty(encoding_of(line)) && is_gpu_mnemonic(text_take_name(&line));
}

static bool is_in_shader(Text whole) {
    Text line = text_trimmed(whole), rest = line;
    if (text_is(line, "disasm:") || text_starts_with(line, "/* constant data"))
        return false;
    return text_is_empty(line) || is_label(line) || !text_is_empty(encoding_of(line)) ||
           *whole.at == '\t' || strchr("(;", *line.at) || is_gpu_mnemonic(text_take_name(&rest));
}

bool transcribe_aco(Text text, Transcript *transcript) {
    size_t room = LEAST_ROOM + MOST_GROWTH * text_length(text);
    Text previous = {text.at, text.at};
    bool is_inside = false, has_code = false;
    for (uint32_t number = 1; !text_is_empty(text); number++) {
        Text whole = text_take_line(&text), line = text_trimmed(whole);
        if (is_inside && (!is_in_shader(whole) || (has_code && text_is(line, "BB0:")))) {
            transcript_close_function(transcript, number);
            is_inside = false;
        }
        transcript->is_log |= text_starts_with(line, "shader: MESA_SHADER");
        if (!is_inside && starts_shader(line, text)) {
            bool is_named = text_is(line, "disasm:") && text_find(previous, "Shader");
            transcript_open_function(transcript, is_named ? previous : text_of(""), number);
            transcript->is_log |= is_named;
            is_inside = true;
            has_code = false;
            if (text_is(line, "disasm:"))
                continue;
        }
        int64_t repeats = has_code ? repeats_in(line) : 0;
        repeats = transcript->text->len + repeats * text_length(previous) < room ? repeats : 0;
        for (int64_t i = 0; is_inside && i < MAX(repeats, 1); i++) {
            append_instruction(transcript->text, repeats ? previous : line);
            transcript_end_line(transcript, number);
        }
        transcript->line_count += is_inside;
        has_code |= is_inside && !is_label(line);
        previous = repeats || text_is_empty(line) ? previous : line;
    }
    return transcript->lines->len;
}
