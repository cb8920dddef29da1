/* Instructions that assembly gives as numbers, with `.long` and its like. */
#include "base/bits.h"
#include "input/assembly_lines.h"
#include "input/listing_transcripts.h"
#include "input/machine/machine.h"
#include "target/encoding.h"

enum { MOST_FILLED_WORDS = 256 };

typedef struct Copier {
    const Listing *listing;
    Transcript *transcript;
    const char *copied; /* how far */
    uint32_t line;      /* of the listing's text, there */
    Decoder decoder;
    GByteArray *bytes;
    GArray *starts; /* of uint32_t: where in `bytes` each statement of the run begins */
} Copier;

static void end_line(Copier *copier) {
    transcript_end_line(copier->transcript, listing_input_line(copier->listing, copier->line));
}

static void copy_up_to(Copier *copier, const char *end) {
    for (Text rest = {copier->copied, end}; !text_is_empty(rest);) {
        Text line = text_take_line(&rest);
        text_append(copier->transcript->text, line);
        if (line.end == end)
            break;
        end_line(copier);
        copier->line++;
    }
    copier->copied = end;
}

static void append_value(GByteArray *bytes, int64_t value, unsigned size) {
    uint64_t stored = GUINT64_TO_LE(value);
    g_byte_array_append(bytes, (const guint8 *)&stored, size);
}

/* `.fill COUNT, SIZE, VALUE` */
static bool append_filling(Symbols *symbols, Text operands, GByteArray *bytes) {
    int64_t count, size, value;
    if (!take_expression(symbols, &operands, &count) || !text_take(&operands, ',') ||
        !take_expression(symbols, &operands, &size) || !text_take(&operands, ',') ||
        !take_expression(symbols, &operands, &value) || !text_is_empty(operands) ||
        size != WORD_BYTES || count > MOST_FILLED_WORDS)
        return false;
    while (count-- > 0)
        append_value(bytes, value, WORD_BYTES);
    return true;
}

/* False for what is not data, or not all constants. */
static bool append_data(Symbols *symbols, Text statement, GByteArray *bytes) {
    Text name = text_take_name(&statement);
    unsigned size = directive_data_size(name);
    if (text_is(name, ".fill"))
        return append_filling(symbols, statement, bytes);
    if (!size || size > sizeof(int64_t))
        return false;
    do {
        int64_t value;
        if (!take_expression(symbols, &statement, &value))
            return false;
        append_value(bytes, value, size);
    } while (text_take(&statement, ','));
    return text_is_empty(statement);
}

/* Each instruction stands where its first byte was given. Its words follow, to tell its length. */
static void replace_run(Copier *copier, uint32_t first, Code *code) {
    GString *text = copier->transcript->text;
    code->bytes = copier->bytes->data;
    code->size = copier->bytes->len;
    if (!code->size || code->size % WORD_BYTES ||
        machine_decode(&copier->decoder, code) != DECODE_WHOLE)
        return;
    for (uint32_t i = 0, next = 0; i < copier->starts->len; i++) {
        Text statement = text_statement(listing_text_from(copier->listing, first + i));
        copy_up_to(copier, statement.at);
        size_t end = i + 1 < copier->starts->len ? g_array_index(copier->starts, uint32_t, i + 1)
                                                 : code->size;
        for (; next < code->count && code->instructions[next].offset < end; next++) {
            code->reader->append_text(code, next, g_string_append_c(text, '\t'));
            g_string_append(text, " ;");
            for (unsigned at = 0; at < machine_length(code, next); at += WORD_BYTES)
                g_string_append_printf(
                    text, " %08x",
                    (unsigned)number_at(code->bytes + code->instructions[next].offset + at,
                                        WORD_BYTES));
            end_line(copier);
        }
        g_string_append_c(text, '\t');
        for (Text rest = statement; text_take_line(&rest).end < statement.end;)
            copier->line++;
        copier->copied = statement.end;
    }
}

/* A run is data with no label inside. One that cannot all be decoded stays, and is unchecked. */
static void copy_function(Copier *copier, const ListedFunction *function,
                          const Processor *processor) {
    const Listing *listing = copier->listing;
    const Label *labels = listing_labels(listing, function);
    uint32_t end = function->first_statement + function->statement_count, label = 0;
    for (uint32_t first = function->first_statement, next; first < end;
         first = MAX(next, first + 1)) {
        while (label < function->label_count && labels[label].statement <= first)
            label++;
        uint32_t stop = label < function->label_count ? labels[label].statement : end;
        g_byte_array_set_size(copier->bytes, 0);
        g_array_set_size(copier->starts, 0);
        for (next = first; next < stop; next++) {
            uint32_t start = copier->bytes->len;
            if (!append_data(listing->symbols, text_statement(listing_text_from(listing, next)),
                             copier->bytes)) {
                g_byte_array_set_size(copier->bytes, start);
                break;
            }
            g_array_append_val(copier->starts, start);
        }
        replace_run(
            copier, first,
            &(Code){.processor = processor, .wave64 = listing_is_wave64(function, processor)});
    }
}

void transcribe_data(const Listing *listing, const Processor *const *targets,
                     Transcript *transcript) {
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    Copier copier = {listing, transcript, listing->text.at, 1, .bytes = bytes, .starts = starts};
    for (unsigned i = 0; i < listing->functions->len; i++)
        if (targets[i])
            copy_function(&copier, listing_function(listing, i), targets[i]);
    copy_up_to(&copier, listing->text.end);
    end_line(&copier);
    decoder_clear(&copier.decoder);
}
