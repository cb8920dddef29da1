/* What rocgdb prints for `disassemble` and `x/i`, alone or in the log of a session. */
#include "input/assembly.h"
#include "input/listing_transcripts.h"

#include <inttypes.h>

/* "=> 0x1600 <name+8>:<tab>instruction" */
typedef struct Row {
    uint64_t address;
    Text function, instruction;
    uint32_t line;
} Row;

/* A dump, or the rows of one x/i that lie in one function. */
typedef struct Block {
    Transcript *transcript;
    GArray *rows;
    Text name;
    bool is_dump, has_gpu_code;
    uint32_t first_line;
} Block;

/* /r and /b put the encoding first. */
static Text skip_encoding(Text text) {
    for (;;) {
        uint64_t value;
        Text rest = text = text_trimmed(text);
        size_t digits = text_take_hexadecimal(&rest, &value);
        if (!digits || digits % 2 || text_is_empty(rest) || !g_ascii_isspace(*rest.at))
            return text;
        text = rest;
    }
}

static bool read_row(Text line, Row *row) {
    take_prefix(&line, "=>");
    line = text_trimmed(line);
    if (!take_prefix(&line, "0x") || !text_take_hexadecimal(&line, &row->address))
        return false;
    row->function = (Text){line.at, line.at};
    const char *close = text_find(line, ">:");
    while (close && text_starts_with((Text){close, line.end}, ">::"))
        close = text_find((Text){close + 1, line.end}, ">:");
    if (close && text_take(&line, '<') && line.at <= close) {
        const char *plus = close;
        while (g_ascii_isdigit(plus[-1]))
            plus--;
        row->function = (Text){line.at, plus < close && plus[-1] == '+' ? plus - 1 : close};
        line.at = close + 1;
    }
    if (!text_take(&line, ':'))
        return false;
    row->instruction = skip_encoding(line);
    return true;
}

/* A branch is followed by "# 0x1664 <name+100>", or has that in place of its distance. */
static void append_instruction(GString *text, const Row *row) {
    Text instruction = row->instruction;
    const char *comment = text_find(instruction, "#"), *symbol = text_find(instruction, " <");
    instruction.end = comment ? comment : symbol ? symbol : instruction.end;
    Text operand = {memrchr(instruction.at, 'x', text_length(instruction)), instruction.end};
    uint64_t target;
    if (!comment && symbol && operand.at > instruction.at && operand.at[-1] == '0') {
        text_append(text, (Text){instruction.at, operand.at++ - 1});
        text_take_hexadecimal(&operand, &target);
        g_string_append_printf(text, "%" PRId64, (int64_t)(target - row->address) / 4 - 1);
    } else {
        text_append(text, instruction);
    }
}

DEFINE_COMPARISON(compare_rows, Row, address)

/* The host's code is left out. /m prints in the order of the source. */
static void finish_block(Block *block, uint32_t last_line, bool is_whole) {
    Transcript *transcript = block->transcript;
    if (block->has_gpu_code) {
        g_array_sort(block->rows, compare_rows);
        transcript_open_function(transcript, block->name, block->first_line);
        FOR_EACH(const Row, row, block->rows) {
            append_instruction(g_string_append_c(transcript->text, '\t'), row);
            g_string_append_printf(transcript->text, " // %012" PRIX64 ":", row->address);
            transcript_end_line(transcript, row->line);
        }
        if (is_whole)
            transcript_close_function(transcript, last_line);
        transcript->line_count += last_line - block->first_line + 1;
    }
    *block = (Block){transcript, .rows = g_array_set_size(block->rows, 0), .name = text_of("")};
}

static const Row *last_row(const Block *block) {
    return block->rows->len ? &g_array_index(block->rows, Row, block->rows->len - 1) : NULL;
}

static void add_row(Block *block, const Row *row) {
    const Row *last = last_row(block);
    if (last && !block->is_dump &&
        (row->address <= last->address || !text_equal(&row->function, &last->function)))
        finish_block(block, row->line - 1, true);
    if (!block->is_dump && !block->rows->len)
        block->first_line = row->line;
    if (text_is_empty(block->name))
        block->name = row->function;
    Text instruction = row->instruction;
    block->has_gpu_code = block->has_gpu_code || is_gpu_mnemonic(text_take_name(&instruction));
    g_array_append_vals(block->rows, row, 1);
}

bool transcribe_debugger(Text text, Transcript *transcript) {
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(Row));
    Block block = {transcript, .rows = rows, .name = text_of("")};
    uint32_t number = 0;
    while (!text_is_empty(text)) {
        Text line = text_trimmed(text_take_line(&text)), rest = line;
        Row row = {.line = ++number};
        if (read_row(line, &row)) {
            add_row(&block, &row);
        } else if (take_prefix(&line, "Dump of assembler code ")) {
            finish_block(&block, number - 1, true);
            if (take_prefix(&line, "for function "))
                block.name = (Text){line.at, line.end - text_ends_with(line, ":")};
            block.is_dump = true;
            block.first_line = number;
        } else if (rows->len && is_gpu_mnemonic(text_take_name(&rest))) { /* someone put it there */
            add_row(&block, &(Row){last_row(&block)->address + 1, last_row(&block)->function, line,
                                   number});
        } else if (block.is_dump ? text_starts_with(line, "End of assembler dump")
                                 : rows->len && !text_is_empty(line)) {
            finish_block(&block, number, true);
        }
    }
    finish_block(&block, number, !block.is_dump);
    return transcript->lines->len;
}
