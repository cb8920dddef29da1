/* What Radeon GPU Analyzer saves: "shader NAME" to "end" in the driver's syntax, and its CSV. */
#include "input/assembly.h"
#include "input/listing_transcripts.h"

/* Such as asic(GFX10), type(CS) and "user_sgpr_count(4)". */
static bool is_property(Text statement) {
    Text name = text_take_name(&statement);
    return !text_is_empty(name) && !is_gpu_mnemonic(name) && text_take(&statement, '(') &&
           text_ends_with(statement, ")");
}

static bool starts_shader(Text statement, Text rest, Text *name) {
    if (!text_is(text_take_name(&statement), "shader"))
        return false;
    *name = text_take_name(&statement);
    if (text_is_empty(*name) || !text_is_empty(statement))
        return false;
    while (text_is_empty(statement) && !text_is_empty(rest))
        statement = text_trimmed(text_statement(text_take_line(&rest)));
    return is_property(statement) || is_gpu_mnemonic(text_take_name(&statement));
}

bool transcribe_rga(Text text, Transcript *transcript) {
    bool is_inside = false, is_in_header = false;
    for (uint32_t number = 1; !text_is_empty(text); number++) {
        Text line = text_trimmed(text_take_line(&text)), name;
        if (!is_inside && !text_starts_with(line, "shader"))
            continue;
        Text statement = text_statement(line);
        if (starts_shader(statement, text, &name)) {
            transcript_open_function(transcript, name, number);
            is_inside = is_in_header = true;
        } else if (text_is(statement, "end")) {
            transcript_close_function(transcript, number);
            is_inside = false;
        } else if (is_in_header && text_is(statement, "wave_size(64)")) {
            g_string_append(transcript->text, WAVE64_DIRECTIVE " 0");
            transcript_end_line(transcript, number);
        } else if (is_inside && !text_is_empty(statement) &&
                   !(is_in_header && is_property(statement))) {
            text_append(g_string_append_c(transcript->text, '\t'), line);
            transcript_end_line(transcript, number);
            is_in_header = false;
        }
        transcript->line_count += is_inside;
    }
    return transcript->lines->len;
}

static Text take_field(Text *row) {
    Text field = {0};
    if (text_take(row, '"'))
        field = text_take_quoted(row);
    const char *comma = memchr(row->at, ',', text_length(*row));
    field = field.at ? field : (Text){row->at, comma ? comma : row->end};
    row->at = comma ? comma + 1 : row->end;
    return text_trimmed(field);
}

/* The columns are Address, perhaps Source Line Number, Opcode and Operands. A label has a line. */
bool transcribe_rga_csv(Text text, Transcript *transcript) {
    Text header = text_take_line(&text);
    if (!text_is(take_field(&header), "Address"))
        return false;
    Text second = take_field(&header);
    bool has_source_lines = text_is(second, "Source Line Number");
    if (!text_is(has_source_lines ? take_field(&header) : second, "Opcode") ||
        !text_is(take_field(&header), "Operands") ||
        !text_is(take_field(&header), "Functional Unit"))
        return false;
    transcript_open_function(transcript, text_of(""), 1);
    for (uint32_t number = 2; !text_is_empty(text); number++, transcript->line_count++) {
        Text row = text_trimmed(text_take_line(&text));
        GString *line = g_string_append_c(transcript->text, '\t');
        if (take_prefix(&row, "0x")) {
            Text address = take_field(&row);
            if (has_source_lines)
                take_field(&row);
            text_append(line, take_field(&row));
            text_append(g_string_append_c(line, ' '), take_field(&row));
            text_append(g_string_append(line, " // "), address);
        } else {
            text_append(line, row);
        }
        transcript_end_line(transcript, number);
    }
    return true;
}
