/* `fenceline diff`: what changes between two editions or two targets. */
#include "cli/options.h"
#include "report/answers.h"
#include "target/dialect.h"

static void require_amdgpu(const Processor *processor) {
    if (dialect_of(processor))
        refuse("diff compares AMDGPU processors, and %s is none", processor->name);
}

/* Compares a processor with itself, or with another of its family, mode by mode. */
static bool add_modes(Changes *changes, DiffSide first, DiffSide second, const char *only) {
    const Family *family = first.processor->family;
    for (const Mode *mode = family->modes; mode < family->modes + family->mode_count; mode++) {
        first.mode = second.mode = mode;
        if (!only || mode == mode_named(family, only))
            changes_add(changes, (DiffSide[]){first, second});
    }
    return !only || mode_named(family, only);
}

static Changes *diff_editions(const Options *options) {
    const Edition *pair[2] = {require_edition(options->operands[0]),
                              require_edition(options->operands[1])};
    if (options->edition->index != newest_edition()->index)
        refuse("--edition goes with two targets, not with two editions");
    FOR_EACH(const Processor, target, options->targets)
        require_amdgpu(target);
    Changes *changes = changes_new(pair[0]->name, pair[1]->name);
    const Processor *without_mode = NULL;
    bool has_mode = false, is_narrowed = options->targets->len && !options->all_targets;
    for (const Processor *processor = processors; processor < processors + processors_count;
         processor++) {
        if (is_narrowed ? !g_ptr_array_find(options->targets, processor, NULL)
                        : processor->family->lacks_sequences)
            continue;
        require_sequences(processor);
        bool in_first = edition_documents(pair[0], processor),
             in_second = edition_documents(pair[1], processor);
        if (in_first != in_second)
            g_ptr_array_add(changes->only_in[in_second], (gpointer)processor);
        else if (!in_first && is_narrowed)
            refuse("neither %s nor %s documents %s", pair[0]->name, pair[1]->name, processor->name);
        else if (in_first && add_modes(changes, (DiffSide){processor, NULL, pair[0]},
                                       (DiffSide){processor, NULL, pair[1]}, options->mode))
            has_mode = true;
        else if (in_first)
            without_mode = processor;
    }
    if (without_mode && !has_mode)
        require_mode(without_mode, options->mode);
    return changes;
}

/* Across families, each target is in the mode of --mode if it has that, and else in its default. */
static Changes *diff_targets(const Options *options) {
    DiffSide sides[2];
    bool has_mode = !options->mode;
    if (options->targets->len)
        refuse("--target goes with two editions, not with two targets");
    for (unsigned i = 0; i < 2; i++) {
        const Processor *processor = require_processor(options->operands[i], options->edition);
        require_amdgpu(processor);
        require_sequences(processor);
        const Mode *mode = options->mode ? mode_named(processor->family, options->mode) : NULL;
        sides[i] = (DiffSide){processor, mode ? mode : processor->family->modes, options->edition};
        has_mode |= mode != NULL;
    }
    if (!has_mode)
        require_mode(sides[1].processor, options->mode);
    Changes *changes = changes_new(sides[0].processor->name, sides[1].processor->name);
    if (sides[0].processor->family == sides[1].processor->family)
        add_modes(changes, sides[0], sides[1], options->mode);
    else
        changes_add(changes, sides);
    return changes;
}

/* A name that is neither is taken for the kind that it starts like, so that its error lists those.
 */
static bool means_edition(const char *name) {
    return edition_named(name) ||
           (!processor_named(name) && g_ascii_tolower(*name) == *newest_edition()->name);
}

int run_diff(const Options *options, FILE *out) {
    if (options->operand_count != 2)
        refuse("diff needs two editions or two targets");
    if (options->architectures)
        refuse("diff compares code sequences, which only AMDGPU targets have");
    require_text_or_json(options, "diff");
    char **names = options->operands;
    if ((edition_named(names[0]) && processor_named(names[1])) ||
        (processor_named(names[0]) && edition_named(names[1])))
        refuse("diff takes two editions or two targets, not one of each");
    g_autoptr(Changes) changes = means_edition(names[0]) || means_edition(names[1])
                                     ? diff_editions(options)
                                     : diff_targets(options);
    (options->format == FORMAT_JSON ? changes_write_json : changes_write_text)(changes, out);
    return 0;
}
