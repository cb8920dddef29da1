/* Tells the faults that hold whatever was assumed from those that rest on a premise, by walking the
 * function again with premises denied. Only a function with a fault pays for that, and advice. */
#include "rules/registers/walk.h"

#include "base/bits.h"
#include "target/function.h"

enum { GUESSES = 1U << PREMISE_GLOBAL_POINTERS };

static RegisterWalk walk_again(const RegisterWalk *first, unsigned denied) {
    RegisterWalk walk = {.facts = first->facts,
                         .code = first->code,
                         .banks = first->banks,
                         .skips = first->skips,
                         .denied = denied,
                         .is_unchecked = true}; /* the first has reported that */
    walk_function(&walk);
    return walk;
}

static void mark_vanished(RegisterWalk *walk, const RegisterWalk *other, bool only_unmarked) {
    GHashTableIter hazards;
    gpointer instruction, value;
    g_hash_table_iter_init(&hazards, walk->found.hazards);
    while (g_hash_table_iter_next(&hazards, &instruction, &value)) {
        Hazard *hazard = value;
        if (!has_hazard(&other->found, GPOINTER_TO_UINT(instruction)) &&
            !(only_unmarked && hazard->premises))
            hazard->premises |= other->denied;
    }
}

static gboolean is_in_walk(gpointer instruction, gpointer hazard, gpointer walk) {
    (void)hazard;
    return has_hazard(&((const RegisterWalk *)walk)->found, GPOINTER_TO_UINT(instruction));
}

static void drop_known(RegisterWalk *walk, const RegisterWalk *known) {
    if (walk->found.hazards)
        g_hash_table_foreach_remove(walk->found.hazards, is_in_walk, (gpointer)known);
}

/* The wait that mends a doubtful fault is taken as given, and so may hide a sure one after it. */
static void weigh_premises(RegisterWalk *walk, unsigned premises) {
    FOR_EACH_BIT(premise, premises & (premises - 1) ? premises : 0) {
        g_auto(RegisterWalk) without_one = walk_again(walk, 1U << premise);
        mark_vanished(walk, &without_one, false);
    }
    g_auto(RegisterWalk) without_all = walk_again(walk, premises);
    mark_vanished(walk, &without_all, true);
    drop_known(&without_all, walk);
    if (without_all.found.hazards)
        report_hazards(&without_all);
}

void conclude_walk(RegisterWalk *walk) {
    if (walk->found.hazards && walk->assumed & ~GUESSES)
        weigh_premises(walk, walk->assumed & ~GUESSES);
    if (walk->found.hazards)
        report_hazards(walk);
    else if (walk->slack && !walk->is_unchecked)
        report_slack(walk);
    if (!walk->advises || !(walk->assumed & GUESSES))
        return;
    const Function *function = walk->facts->function;
    if (function_launch(function).is_described && !function_can_have_lds(function))
        return;
    g_auto(RegisterWalk) literal = walk_again(walk, GUESSES);
    drop_known(&literal, walk);
    if (literal.found.hazards)
        report_flat_hazards(&literal);
}
