/* Writes a shape of barrier-shapes.csv in the words of barrier-wordings.csv. */
#include "conform/barriers/parts.h"

typedef struct Writer {
    GString *source;
    const Wording *wording;
    const Probe *probe;
    const char *attribute;
    uint32_t spaces; /* bit n: `spaces[n]` is accessed */
    char **program;
    unsigned next; /* word of the program */
} Writer;

static bool is_accessed(const Profile *profile, const Space *space) {
    for (const Cell *cell = cells; space->fence_tag && cell < cells + cells_count; cell++)
        if (cell->operation == OPERATION_ATOMICRMW && &spaces[cell->space] == space)
            return sequence_of(profile, cell);
    return false;
}

static void append_piece(GString *source, const char *piece, unsigned statement,
                         const Space *space) {
    char n[12], number[4];
    g_snprintf(n, sizeof n, "%u", statement);
    g_snprintf(number, sizeof number, "%u", space->number);
    append_filled(source, piece,
                  (const char *[]){"{n}", n, "{space}", space->name, "{number}", number, NULL});
}

static void append_once(const Writer *writer, const char *piece, unsigned statement) {
    append_piece(writer->source, piece, statement, spaces);
}

static void append_for_spaces(const Writer *writer, GString *source, const char *piece,
                              unsigned statement) {
    for (unsigned i = 0; i < spaces_count; i++)
        if (writer->spaces >> i & 1)
            append_piece(source, piece, statement, &spaces[i]);
}

/* A new string. */
static char *fence_text(const Wording *wording, const Cell *barrier, const char *ordering) {
    const char *tag = spaces[barrier->space].fence_tag;
    GString *text = g_string_new(NULL);
    if (barrier->ordering != ORDERING_NONE)
        append_filled(text, wording->fence,
                      (const char *[]){"{scope}", scopes[barrier->scope].syncscope, "{ordering}",
                                       ordering, "{tag}", tag ? wording->tag : NULL, "{name}", tag,
                                       NULL});
    return g_strchomp(g_string_free(text, FALSE));
}

static void append_barrier(const Writer *writer) {
    const Wording *wording = writer->wording;
    const Lowering *lowering = writer->probe->subject;
    g_autofree char *release = fence_text(wording, writer->probe->cell, wording->release);
    g_autofree char *acquire = fence_text(wording, writer->probe->cell, wording->acquire);
    append_filled(writer->source, lowering->form->text,
                  (const char *[]){"{release}", release, "{acquire}", acquire, NULL});
}

static void append_block(Writer *writer);

static void append_statement(Writer *writer, unsigned statement, GString *uses) {
    const Wording *wording = writer->wording;
    const char *word = writer->program[statement];
    if (g_str_equal(word, "write")) {
        append_once(writer, wording->value, statement);
        append_for_spaces(writer, writer->source, wording->write, statement);
    } else if (g_str_equal(word, "read")) {
        append_for_spaces(writer, writer->source, wording->read, statement);
        append_for_spaces(writer, uses, wording->use, statement);
    } else if (g_str_equal(word, "if")) {
        append_once(writer, wording->condition, statement);
        append_once(writer, wording->branch, statement);
        append_block(writer);
        append_once(writer, wording->join, statement);
    } else if (g_str_equal(word, "loop")) {
        append_once(writer, wording->loop, statement);
        append_block(writer);
        append_once(writer, wording->condition, statement);
        append_once(writer, wording->repeat, statement);
    } else {
        append_barrier(writer);
    }
}

static void append_block(Writer *writer) {
    g_autoptr(GString) uses = g_string_new(NULL);
    while (writer->program[writer->next]) {
        unsigned statement = writer->next++;
        if (g_str_equal(writer->program[statement], "end"))
            break;
        append_statement(writer, statement, uses);
    }
    g_string_append(writer->source, uses->str);
}

static void append_function(Writer writer, const char *symbol, const char *program) {
    const Wording *wording = writer.wording;
    g_auto(GStrv) words = g_strsplit(program, " ", -1);
    writer.program = words;
    append_filled(writer.source, writer.probe->is_kernel ? wording->kernel : wording->function,
                  (const char *[]){"{symbol}", symbol, "{attribute}", writer.attribute, NULL});
    append_for_spaces(&writer, writer.source, wording->pointers, 0);
    append_block(&writer);
    append_filled(writer.source, wording->finish, NULL);
}

static void append_declarations(GString *source, const Probe *probes, size_t count) {
    g_autoptr(GPtrArray) declared = g_ptr_array_new();
    for (size_t i = 0; i < count; i++) {
        const char *text = ((const Lowering *)probes[i].subject)->form->declarations;
        if (!text || g_ptr_array_find_with_equal_func(declared, text, g_str_equal, NULL))
            continue;
        g_ptr_array_add(declared, (gpointer)text);
        append_filled(source, text, NULL);
    }
}

/* With no probes the module is one kernel that holds the first one's barrier and nothing else. */
GString *lowering_write(const Target *target, const Probe *probes, size_t count) {
    const Wording *wording = ((const Lowering *)probes->subject)->form->wording;
    g_autofree char *attribute =
        target->mode->attribute ? g_strdup_printf(" \"%s\"", target->mode->attribute) : NULL;
    Writer writer = {
        .source = g_string_new(NULL), .wording = wording, .probe = probes, .attribute = attribute};
    const char level[] = {(char)('0' + probes->level), '\0'};
    append_filled(writer.source, wording->opening,
                  (const char *[]){"{level}", level, "{processor}", target->processor->name,
                                   "{feature}", target->mode->feature, NULL});
    if (!count) {
        Probe kernel = *probes;
        kernel.is_kernel = true;
        Writer bare = writer;
        bare.probe = &kernel;
        append_function(bare, "empty", "barrier");
    }
    for (unsigned i = 0; i < spaces_count; i++)
        writer.spaces |= (uint32_t)is_accessed(target->profile, &spaces[i]) << i;
    for (; writer.probe < probes + count; writer.probe++) {
        g_autofree char *symbol = probe_symbol(target, writer.probe);
        append_function(writer, symbol, ((const Lowering *)writer.probe->subject)->shape->program);
    }
    append_declarations(writer.source, probes, MAX(count, 1));
    append_filled(writer.source, wording->closing, NULL);
    return writer.source;
}

/* MLIR prints the assembly as one string, with \\ for a backslash and \XX for other bytes. */
void lowering_unwrap(const Target *target, GString *output) {
    static const char OPENING[] = "assembly = \"";
    const char *from = is_mlir(target->language) ? strstr(output->str, OPENING) : NULL;
    if (!from)
        return;
    char *to = output->str;
    for (from += strlen(OPENING); *from && *from != '"';) {
        if (from[0] == '\\' && g_ascii_isxdigit(from[1]) && g_ascii_isxdigit(from[2])) {
            *to++ = (char)(g_ascii_xdigit_value(from[1]) * 16 + g_ascii_xdigit_value(from[2]));
            from += 3;
        } else {
            from += from[0] == '\\' && from[1];
            *to++ = *from++;
        }
    }
    g_string_truncate(output, to - output->str);
}
