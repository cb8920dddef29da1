/* `fenceline show`: the sequences of the cells that some words select. */
#include "cli/options.h"
#include "conform/probe.h"
#include "report/answers.h"

static bool is_the_operation(const char *word) {
    return !g_ascii_strcasecmp(word, operation_names[OPERATION_BARRIER]);
}

static unsigned fenced_by(const Barrier *barrier, const Processor *processor) {
    return sequence_of(processor->family->profiles, &barrier->cell)->memories &
           (MEMORY_GLOBAL | MEMORY_LOCAL);
}

static const Barrier *require_barrier(const char *word) {
    g_autofree char *name = g_ascii_strdown(word, -1);
    g_autoptr(GString) known = g_string_new(NULL);
    for (const Barrier *barrier = barriers; barrier < barriers + barriers_count; barrier++) {
        g_auto(GStrv) names = g_strsplit(barrier->names, " ", -1);
        if (g_strv_contains((const char *const *)names, name))
            return barrier;
        g_string_append_printf(known, " %s", barrier->names);
    }
    refuse("'%s' is no space that a barrier fences; give any of:%s", word, known->str);
}

/* A new array of Cell, empty unless one of the words is "barrier". With no other word it holds all
 * barriers, and else the one that fences just the spaces named. A word that names a mode is put in
 * `mode`. */
static GPtrArray *barriers_selected(char *const *words, int count, const Processor *processor,
                                    const char **mode) {
    GPtrArray *selected = g_ptr_array_new();
    bool is_asked = false, names_spaces = false;
    unsigned fenced = 0;
    for (int i = 0; i < count; i++)
        is_asked |= is_the_operation(words[i]);
    for (int i = 0; is_asked && i < count; i++)
        if (mode_named(processor->family, words[i])) {
            *mode = words[i];
        } else if (!is_the_operation(words[i])) {
            fenced |= fenced_by(require_barrier(words[i]), processor);
            names_spaces = true;
        }
    for (unsigned i = 0; is_asked && i < barriers_count; i++)
        if (!names_spaces || fenced_by(&barriers[i], processor) == fenced)
            g_ptr_array_add(selected, (gpointer)&barriers[i].cell);
    return selected;
}

enum { ANY = -1 };

typedef struct Selection {
    int operation, ordering, failure, scope, space;
    bool one_as, is_volatile, nontemporal, returns;
    const char *mode;
    int form; /* 0 unless one is named */
} Selection;

static bool take(int *axis, int value) {
    if (value == ANY || *axis != ANY)
        return false;
    *axis = value;
    return true;
}

static bool take_flag(bool *flag, const char *word, const char *name) {
    bool matches = !g_ascii_strcasecmp(word, name);
    *flag |= matches;
    return matches;
}

static bool take_form(Selection *selection, const char *word) {
    int named = name_index(NAMES(&cell_forms[1], cell_forms_count - 1), word) + 1;
    if (!named || selection->form)
        return false;
    selection->form = named;
    return true;
}

static bool take_scope(Selection *selection, const char *word) {
    static const char SUFFIX[] = "-one-as";
    int one_as =
        name_index((NameList){&scopes->one_as_syncscope, sizeof *scopes, scopes_count}, word);
    g_autofree char *name = g_ascii_strdown(word, -1);
    if (g_str_has_suffix(name, SUFFIX) || one_as != ANY)
        selection->one_as = true;
    if (g_str_has_suffix(name, SUFFIX))
        name[strlen(name) - strlen(SUFFIX)] = '\0';
    return take(&selection->scope, name_index(NAMES(scopes, scopes_count), name)) ||
           (one_as != ANY && (take(&selection->scope, one_as) || !strcmp(name, SUFFIX + 1)));
}

/* Other names that people know these by. */
static const char *usual_name(const char *word) {
    static const char *const aliases[][2] = {{"rmw", "atomicrmw"},   {"relaxed", "monotonic"},
                                             {"acq-rel", "acq_rel"}, {"seq-cst", "seq_cst"},
                                             {"non-atomic", "none"}, {"flat", "generic"}};
    int alias = name_index(NAMES(aliases, G_N_ELEMENTS(aliases)), word);
    return alias == ANY ? word : aliases[alias][1];
}

static bool take_word(Selection *selection, const Family *family, const char *word) {
    int ordering = name_index(NAMES(ordering_names, ORDERING_COUNT), word);
    if (mode_named(family, word))
        selection->mode = word;
    return selection->mode == word ||
           take(&selection->operation, name_index(NAMES(operation_names, OPERATION_COUNT), word)) ||
           take(&selection->ordering, ordering) ||
           (selection->operation == OPERATION_CMPXCHG && take(&selection->failure, ordering)) ||
           ordering == ORDERING_NONE || /* the manual's word for no scope and no space */
           take_scope(selection, word) || take_form(selection, word) ||
           take(&selection->space, name_index(NAMES(spaces, spaces_count), word)) ||
           take_flag(&selection->is_volatile, word, "volatile") ||
           take_flag(&selection->nontemporal, word, "nontemporal") ||
           take_flag(&selection->returns, word, "returns");
}

static bool on_axis(int wanted, int value) {
    return wanted == ANY || wanted == value;
}

/* A scope that is named means that scope, and not its one-as form too. */
static bool is_selected(const Selection *selection, const Cell *cell) {
    bool scope_matches = selection->scope == ANY ||
                         (cell->ordering != ORDERING_NONE && cell->scope == selection->scope &&
                          cell->one_as == selection->one_as);
    return on_axis(selection->operation, cell->operation) &&
           on_axis(selection->ordering, cell->ordering) &&
           on_axis(selection->failure, cell->failure) && on_axis(selection->space, cell->space) &&
           scope_matches && cell->form == selection->form &&
           cell->is_volatile >= selection->is_volatile &&
           cell->nontemporal >= selection->nontemporal && cell->returns >= selection->returns;
}

static _Noreturn void refuse_word(const char *word) {
    GString *known = g_string_new(NULL);
    const NameList axes[] = {NAMES(operation_names, OPERATION_COUNT),
                             NAMES(ordering_names, ORDERING_COUNT), NAMES(scopes, scopes_count),
                             NAMES(spaces, spaces_count)};
    for (unsigned axis = 0; axis < G_N_ELEMENTS(axes); axis++)
        for (unsigned i = 0; i < axes[axis].count; i++)
            g_string_append_printf(known, axis && !i ? "; %s" : " %s", name_at(axes[axis], i));
    refuse("'%s' is unknown or repeats an axis; give one each of:%s", word, known->str);
}

/* A target that is also an architecture may instead narrow a question about an address space. */
static bool starts_with_target(const Options *options) {
    return processor_named(options->operands[0]) &&
           (!architecture_named(options->operands[0]) || options->operand_count == 1 ||
            row_named(NAMES(operation_names, OPERATION_COUNT), usual_name(options->operands[1])));
}

int run_show(const Options *options, FILE *out) {
    if (!options->operand_count)
        refuse("show needs a target, such as %s, or an address space, such as __shared__",
               processors->name);
    require_text_or_json(options, "show");
    if (!starts_with_target(options) && show_spaces(options, out))
        return 0;
    const Processor *processor = require_processor(options->operands[0], options->edition);
    require_sequences(processor);
    Selection selection = {ANY, ANY, ANY, ANY, ANY, .mode = options->mode};
    g_autoptr(GPtrArray) selected = barriers_selected(
        options->operands + 1, options->operand_count - 1, processor, &selection.mode);
    for (int i = 1; !selected->len && i < options->operand_count; i++)
        if (!take_word(&selection, processor->family, usual_name(options->operands[i])))
            refuse_word(options->operands[i]);
    const Mode *only_mode = selection.mode ? require_mode(processor, selection.mode) : NULL;

    unsigned known = dialect_of(processor) ? cells_count : all_cells_count;
    for (unsigned i = 0, count = selected->len ? 0 : known; i < count; i++)
        if (is_selected(&selection, &cells[i]))
            g_ptr_array_add(selected, (gpointer)&cells[i]);
    SequenceQuery query = {processor, only_mode, options->edition, selected};
    if (!(options->format == FORMAT_JSON ? sequences_write_json : sequences_write_text)(&query,
                                                                                        out)) {
        g_autofree char *words = g_strjoinv(" ", options->operands + 1);
        refuse("%s has no cell '%s' in edition %s", processor->name, words, options->edition->name);
    }
    return 0;
}
