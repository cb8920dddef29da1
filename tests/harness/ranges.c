/* Draws sets of numbers from their members, and checks that each transfer function covers every
 * true result. Prints one line for each: its name, how many results it missed, and how many times
 * it was not exact on exact inputs, or for widening, did not come to rest. */
#include "value/transfer.h"

#include <stdio.h>

enum { TRIALS = 40000, MEMBERS = 3, MOST_WIDENINGS = 40 };

static const char *const names[] = {
    "add", "subtract", "multiply", "multiply_high", "shift_left", "shift_right", "shift_signed",
    "and", "or",       "xor",      "minimum",       "equal",      "less",        "less_signed"};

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
                                a < b,
                                (int32_t)a < (int32_t)b};
    return results[operation - SSA_ADD];
}

static bool holds(Numbers numbers, uint32_t member) {
    return ranges_meet(numbers.range, range_exactly(member)) && numbers.least <= (int32_t)member &&
           (int32_t)member <= numbers.most;
}

static Numbers draw(GRand *random, uint32_t *members) {
    static const uint32_t bases[] = {0, 0, 5, 1024, 0xffffff, 0x7ffffff8, 0xfffffff0, 0xfffffff8};
    uint32_t base = bases[g_rand_int_range(random, 0, G_N_ELEMENTS(bases))];
    uint32_t spread =
        g_rand_boolean(random) ? 0xf : g_rand_int(random) >> g_rand_int_range(random, 0, 32);
    unsigned shift = g_rand_int_range(random, 0, 6);
    bool is_exact = !g_rand_int_range(random, 0, 4);
    Numbers numbers = {0};
    for (unsigned i = 0; i < MEMBERS; i++) {
        members[i] = i && is_exact ? members[0] : base + ((g_rand_int(random) & spread) << shift);
        Numbers one = numbers_of(range_exactly(members[i]));
        numbers = i ? numbers_join(numbers, one) : one;
    }
    return numbers;
}

/* A result feeds the next trial now and then, so that narrowed sets are tried too. */
static void try_operator(GRand *random, Operator operation) {
    unsigned missed = 0, loose = 0;
    for (unsigned trial = 0; trial < TRIALS; trial++) {
        uint32_t first[MEMBERS], second[MEMBERS];
        Numbers a = draw(random, first), b = draw(random, second);
        if (g_rand_boolean(random)) {
            Operator earlier = g_rand_int_range(random, SSA_ADD, SSA_EQUAL);
            a = operator_apply(earlier, a, b);
            for (unsigned i = 0; i < MEMBERS; i++)
                first[i] = true_result(earlier, first[i], second[i]);
            b = draw(random, second);
        }
        Numbers result = operator_apply(operation, a, b);
        for (unsigned i = 0; i < MEMBERS * MEMBERS; i++)
            missed +=
                !holds(result, true_result(operation, first[i / MEMBERS], second[i % MEMBERS]));
        loose +=
            range_is_exact(a.range) && range_is_exact(b.range) && !range_is_exact(result.range);
    }
    printf("%s %u %u\n", names[operation - SSA_ADD], missed, loose);
}

static void try_tables(GRand *random) {
    unsigned missed = 0, loose = 0;
    for (unsigned trial = 0; trial < TRIALS; trial++) {
        uint32_t a[MEMBERS], b[MEMBERS], c[MEMBERS], table = trial % 256;
        Range inputs[] = {draw(random, a).range, draw(random, b).range, draw(random, c).range};
        Range result = range_from_table(table, inputs[0], inputs[1], inputs[2]);
        for (unsigned i = 0; i < MEMBERS; i++) {
            uint32_t number = 0;
            for (unsigned bit = 0; bit < 32; bit++)
                number |=
                    (table >> (4 * (a[i] >> bit & 1) + 2 * (b[i] >> bit & 1) + (c[i] >> bit & 1)) &
                     1)
                    << bit;
            missed += !holds(numbers_of(result), number);
        }
        loose += range_is_exact(inputs[0]) && range_is_exact(inputs[1]) &&
                 range_is_exact(inputs[2]) && !range_is_exact(result);
    }
    printf("table %u %u\n", missed, loose);
}

/* The only members that widening may drop are those past RANGE_FAR, of a count that rises. */
static void try_widening(GRand *random) {
    unsigned missed = 0, restless = 0;
    for (unsigned trial = 0; trial < TRIALS; trial++) {
        uint32_t members[2 * MEMBERS];
        Numbers old = draw(random, members), next = draw(random, members + MEMBERS);
        Numbers wide = numbers_widen(old, next);
        for (unsigned i = 0; i < 2 * MEMBERS; i++)
            missed += !holds(wide, members[i]) &&
                      !(i >= MEMBERS && members[i] > RANGE_FAR && members[i] <= 2 * RANGE_FAR);
        Operator operation = g_rand_int_range(random, SSA_ADD, SSA_EQUAL);
        unsigned round = 0;
        for (; round < MOST_WIDENINGS && memcmp(&old, &wide, sizeof old) != 0; round++) {
            old = wide;
            wide = numbers_widen(old, operator_apply(operation, old, next));
        }
        restless += round == MOST_WIDENINGS;
    }
    printf("widening %u %u\n", missed, restless);
}

int main(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (Operator operation = SSA_ADD; operation <= SSA_LESS_SIGNED; operation++)
        try_operator(random, operation);
    try_tables(random);
    try_widening(random);
    return 0;
}
