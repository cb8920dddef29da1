#include "input/virtual/unit.h"

static bool is_lacking(const Phrase *phrase, uint64_t targets) {
    return targets >> (phrase->processor - virtual_processors) & 1;
}

void phrase_add(Phrase *phrase, const Word *word) {
    if (is_lacking(phrase, word->lacking))
        phrase->flaw = FLAW_TARGET;
    phrase->words |= word->bit;
}

/* Whether the words fit, if those in `ignored` could be any. */
static bool admits(const Form *form, uint64_t words, uint64_t ignored) {
    words &= ~ignored;
    for (const uint64_t *group = form->required; *group; words &= ~*group++)
        if (__builtin_popcountll(words & *group) != 1 && (words & *group || !(ignored & *group)))
            return false;
    for (const uint64_t *group = form->optional; *group; words &= ~*group++)
        if (__builtin_popcountll(words & *group) > 1)
            return false;
    return !words;
}

static uint64_t words_of(const Dialect *dialect, Qualified field) {
    uint64_t words = 0;
    for (const Word *next = dialect->words; next->text; next++)
        words |= next->field == field ? next->bit : 0;
    return words;
}

/* Blames the first field in which a change alone would do. */
static Flaw diagnose(const Phrase *phrase, const Form *first, const Form *end) {
    static const struct {
        Qualified field;
        bool is_stated;
        Flaw flaw;
    } suspects[] = {
        {QUALIFIES_SCOPE, false, FLAW_NO_SCOPE}, {QUALIFIES_ORDERING, false, FLAW_NO_ORDERING},
        {QUALIFIES_MEETS, true, FLAW_MEETS},     {QUALIFIES_FAILURE, true, FLAW_FAILURE},
        {QUALIFIES_CACHE, true, FLAW_CACHE},     {QUALIFIES_SCOPE, true, FLAW_SCOPE},
        {QUALIFIES_SPACE, true, FLAW_SPACE},     {QUALIFIES_ORDERING, true, FLAW_ORDERING}};
    for (unsigned i = 0; i < G_N_ELEMENTS(suspects); i++) {
        uint64_t field = words_of(dialect_of(phrase->processor), suspects[i].field);
        for (const Form *form = first; form < end; form++)
            if (suspects[i].is_stated == !!(phrase->words & field) &&
                admits(form, phrase->words, field))
                return suspects[i].flaw;
    }
    return FLAW_MIXTURE;
}

static Flaw flaw_of(const Phrase *phrase) {
    if (phrase->flaw || !phrase->mnemonic->form_count)
        return phrase->flaw;
    const Form *first = dialect_of(phrase->processor)->forms + phrase->mnemonic->first_form;
    const Form *end = first + phrase->mnemonic->form_count;
    Flaw too_early = FLAW_NONE;
    for (const Form *form = first; form < end; form++) {
        if (!admits(form, phrase->words, 0))
            continue;
        too_early = is_lacking(phrase, form->lacking) ? FLAW_TARGET
                    : phrase->version < form->version ? FLAW_VERSION
                                                      : FLAW_NONE;
        if (!too_early)
            return FLAW_NONE;
    }
    return too_early ? too_early : diagnose(phrase, first, end);
}

void phrase_mark(const Phrase *phrase, Instruction *record) {
    record->qualifiers.flaw = flaw_of(phrase);
    record->bits |= record->qualifiers.flaw ? STRENGTH_FLAWED : 0;
}
