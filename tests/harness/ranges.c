/* Draws ranges from their members, and checks that each operation covers every true result.
 * Prints one line for each operation: its name, how many results it missed, and how many times it
 * was not exact on exact inputs. */
#include "value/ssa.h"

#include <stdio.h>

enum { TRIALS = 40000, MEMBERS = 3 };

static const char *const names[] = {
    "add", "subtract", "multiply", "multiply_high", "shift_left", "shift_right", "shift_signed",
    "and", "or",       "xor",      "minimum",       "equal",      "less"};

static uint32_t true_result(Operator operation, uint32_t a, uint32_t b) {
    const uint32_t results[] = {a + b,
                                a - b,
                                a * b,
                                (uint64_t)a * b >> 32,
                                a << b % 32,
                                a >> b % 32,
                                (int32_t)a >> b % 32,
                                a & b,
                                a | b,
                                a ^ b,
                                MIN(a, b),
                                a == b,
                                a < b};
    return results[operation - SSA_ADD];
}

static Range draw(GRand *random, uint32_t *members) {
    static const uint32_t bases[] = {0, 0, 5, 1024, 0xffffff, 0x7ffffff8, 0xfffffff0};
    uint32_t base = bases[g_rand_int_range(random, 0, G_N_ELEMENTS(bases))];
    uint32_t spread =
        g_rand_boolean(random) ? 0xf : g_rand_int(random) >> g_rand_int_range(random, 0, 32);
    unsigned shift = g_rand_int_range(random, 0, 6);
    bool is_exact = !g_rand_int_range(random, 0, 4);
    Range range = RANGE_ANY;
    for (unsigned i = 0; i < MEMBERS; i++) {
        members[i] = i && is_exact ? members[0] : base + ((g_rand_int(random) & spread) << shift);
        range = i ? range_join(range, range_exactly(members[i])) : range_exactly(members[i]);
    }
    return range;
}

int main(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (Operator operation = SSA_ADD; operation <= SSA_LESS; operation++) {
        unsigned missed = 0, loose = 0;
        for (unsigned trial = 0; trial < TRIALS; trial++) {
            uint32_t first[MEMBERS], second[MEMBERS];
            Range a = draw(random, first), b = draw(random, second);
            Range result = operator_apply(operation, a, b);
            for (unsigned i = 0; i < MEMBERS * MEMBERS; i++)
                missed += !ranges_meet(
                    result,
                    range_exactly(true_result(operation, first[i / MEMBERS], second[i % MEMBERS])));
            loose += range_is_exact(a) && range_is_exact(b) && !range_is_exact(result) &&
                     (operation != SSA_LESS || (a.low | b.low) <= INT32_MAX);
        }
        printf("%s %u %u\n", names[operation - SSA_ADD], missed, loose);
    }
    return 0;
}
