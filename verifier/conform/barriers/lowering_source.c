/* Writes a shape of barrier-shapes.csv in the words of barrier-wordings.csv. */
#include "conform/barriers/parts.h"

static bool is_accessed(const Profile *profile, const Space *space) {
    for (const Cell *cell = cells; space->fence_tag && cell < cells + cells_count; cell++)
        if (cell->operation == OPERATION_ATOMICRMW && &spaces[cell->space] == space)
            return sequence_of(profile, cell);
    return false;
}

static void append_piece(GString *source, const Wording *wording, const ShapePiece *piece,
                         const Space *space) {
    char n[12], number[4];
    g_snprintf(n, sizeof n, "%u", piece->statement);
    g_snprintf(number, sizeof number, "%u", space->number);
    append_filled(source, G_STRUCT_MEMBER(const char *, wording, piece->wording),
                  (const char *[]){"{n}", n, "{space}", space->name, "{number}", number, NULL});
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

/* Bit n of `accessed` stands for `spaces[n]`. */
static void append_function(GString *source, const Target *target, const Probe *probe,
                            const char *symbol, const ShapePiece *piece, uint32_t accessed) {
    const BarrierForm *form = ((const Lowering *)probe->subject)->form;
    const Wording *wording = form->wording;
    g_autofree char *attribute =
        target->mode->attribute ? g_strdup_printf(" \"%s\"", target->mode->attribute) : NULL;
    g_autofree char *release = fence_text(wording, probe->cell, wording->release);
    g_autofree char *acquire = fence_text(wording, probe->cell, wording->acquire);
    append_filled(source, probe->is_kernel ? wording->kernel : wording->function,
                  (const char *[]){"{symbol}", symbol, "{attribute}", attribute, NULL});
    for (; piece->kind != PIECE_END; piece++) {
        if (piece->kind == PIECE_BARRIER)
            append_filled(source, form->text,
                          (const char *[]){"{release}", release, "{acquire}", acquire, NULL});
        for (unsigned i = 0; i < spaces_count; i++)
            if (piece->kind == PIECE_FOR_SPACES ? accessed >> i & 1
                                                : piece->kind == PIECE_ONCE && !i)
                append_piece(source, wording, piece, &spaces[i]);
    }
    append_filled(source, wording->finish, NULL);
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
    GString *source = g_string_new(NULL);
    const char level[] = {(char)('0' + probes->level), '\0'};
    append_filled(source, wording->opening,
                  (const char *[]){"{level}", level, "{processor}", target->processor->name,
                                   "{feature}", target->mode->feature, NULL});
    if (!count)
        append_function(source, target, &(Probe){probes->cell, probes->subject, .is_kernel = true},
                        "empty", (ShapePiece[]){{.kind = PIECE_BARRIER}, {0}}, 0);
    uint32_t accessed = 0;
    for (unsigned i = 0; i < spaces_count; i++)
        accessed |= (uint32_t)is_accessed(target->profile, &spaces[i]) << i;
    for (const Probe *probe = probes; probe < probes + count; probe++) {
        g_autofree char *symbol = probe_symbol(target, probe);
        append_function(source, target, probe, symbol,
                        ((const Lowering *)probe->subject)->shape->pieces, accessed);
    }
    append_declarations(source, probes, MAX(count, 1));
    append_filled(source, wording->closing, NULL);
    return source;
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
