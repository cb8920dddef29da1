#include "ir/respell.h"

#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

typedef struct {
    const char *name;
    int fraction_bits, exponent_bits;
} FloatType;

/* The wide ones are here only so that their constants are left alone. */
static const FloatType FLOAT_TYPES[] = {{"half", 10, 5},    {"bfloat", 7, 8}, {"float", 23, 8},
                                        {"double", 52, 11}, {"fp128", 0, 0},  {"x86_fp80", 0, 0},
                                        {"ppc_fp128", 0, 0}};

enum { DOUBLE_FRACTION = 52, DOUBLE_SIGN = 63 };
static const uint64_t INFINITE = UINT64_C(0x7ff) << DOUBLE_FRACTION;
static const uint64_t QUIET = UINT64_C(1) << (DOUBLE_FRACTION - 1);

static uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static int bias_of(const FloatType *type) {
    return (1 << (type->exponent_bits - 1)) - 1;
}

/* Release 23 rounds a decimal to its type, where earlier ones want it exact. */
static double rounded(double value, const FloatType *type) {
    int exponent;
    frexp(value, &exponent);
    int last_place = MAX(exponent - 1, 1 - bias_of(type)) - type->fraction_bits;
    return ldexp(nearbyint(ldexp(value, -last_place)), last_place);
}

static uint64_t widened(uint64_t bits, const FloatType *type) {
    uint64_t one = UINT64_C(1) << type->fraction_bits, fraction = bits & (one - 1);
    int top = (1 << type->exponent_bits) - 1, exponent = (int)(bits >> type->fraction_bits) & top;
    uint64_t sign = bits >> (type->fraction_bits + type->exponent_bits) << DOUBLE_SIGN;
    if (exponent == top)
        return sign | INFINITE | fraction << (DOUBLE_FRACTION - type->fraction_bits);
    return sign | bits_of(ldexp((double)(exponent ? one + fraction : fraction),
                                MAX(exponent, 1) - bias_of(type) - type->fraction_bits));
}

static bool read_hexadecimal(const char *digits, const char *ending, uint64_t *number) {
    char *end;
    *number = g_ascii_strtoull(digits, &end, 16);
    return g_ascii_isxdigit(*digits) && !strcmp(end, ending);
}

/* inf, qnan, nan(0x1) and snan(0x1), after their sign. */
static bool read_special(const char *word, const FloatType *type, uint64_t *bits) {
    bool is_signalling = g_str_has_prefix(word, "snan(0x");
    uint64_t payload = 0;
    if (!strcmp(word, "inf") || !strcmp(word, "qnan")) {
        *bits = INFINITE | (*word == 'q' ? QUIET : 0);
        return true;
    }
    if ((!is_signalling && !g_str_has_prefix(word, "nan(0x")) ||
        !read_hexadecimal(strchr(word, 'x') + 1, ")", &payload) ||
        payload >> (type->fraction_bits - 1) || (is_signalling && !payload))
        return false;
    *bits =
        INFINITE | (is_signalling ? 0 : QUIET) | payload << (DOUBLE_FRACTION - type->fraction_bits);
    return true;
}

/* Gives the bits of the double that has the constant's value. */
static bool read_constant(const char *word, const FloatType *type, uint64_t *bits) {
    if (g_str_has_prefix(word, "f0x")) {
        size_t digits = (size_t)(1 + type->exponent_bits + type->fraction_bits) / 4;
        if (strlen(word + 3) != digits || !read_hexadecimal(word + 3, "", bits))
            return false;
        *bits = widened(*bits, type);
        return true;
    }
    bool is_signed = *word == '+' || *word == '-';
    if (is_signed && read_special(word + 1, type, bits)) {
        *bits |= (uint64_t)(*word == '-') << DOUBLE_SIGN;
        return true;
    }
    if (!g_ascii_isdigit(word[is_signed]) || !strchr(word, '.'))
        return false;
    char *end;
    *bits = bits_of(rounded(g_ascii_strtod(word, &end), type));
    return !*end;
}

static bool is_in_word(char letter) {
    return g_ascii_isalnum(letter) || (letter && strchr("_.+-$%@!#:", letter));
}

static const char *past(const char *at, const char *end, char letter) {
    const char *found = memchr(at, letter, (size_t)(end - at));
    return found ? found + 1 : end;
}

/* The end of a comment, a string, a word or else one character. */
static const char *token_end(const char *at, const char *end) {
    if (*at == ';' || *at == '"')
        return past(at + 1, end, *at == ';' ? '\n' : '"');
    const char *next = at;
    while (next < end && is_in_word(*next))
        next++;
    return MAX(next, at + 1);
}

/* The arguments that belong to a word, if they close on its line. */
static const char *past_arguments(const char *at, const char *end) {
    const char *next = at;
    while (next < end && *at == '(' && *next != '\n')
        if (*next++ == ')')
            return next;
    return at;
}

GString *respell_for_older(const char *text, size_t size) {
    GString *older = g_string_sized_new(size);
    g_autoptr(GString) word = g_string_new(NULL);
    const FloatType *type = NULL; /* a constant has the last such type that its line names */
    for (const char *at = text, *end = text + size, *next; at < end; at = next) {
        next = token_end(at, end);
        g_string_append_len(g_string_truncate(word, 0), at, next - at);
        if ((*at == '+' || *at == '-') && g_str_has_suffix(word->str, "nan")) {
            next = past_arguments(next, end);
            g_string_append_len(g_string_truncate(word, 0), at, next - at);
        }
        for (unsigned i = 0; i < G_N_ELEMENTS(FLOAT_TYPES); i++)
            if (!strcmp(word->str, FLOAT_TYPES[i].name))
                type = &FLOAT_TYPES[i];
        if (next[-1] == '\n')
            type = NULL;
        uint64_t bits;
        if (type && type->fraction_bits && read_constant(word->str, type, &bits)) {
            g_string_append_printf(older, "0x%016" PRIX64, bits);
        } else if (!strcmp(word->str, "denormal_fpenv") && past_arguments(next, end) > next) {
            /* It bears on arithmetic alone, and any release takes an attribute in quotes. */
            next = past_arguments(next, end);
            g_string_append_printf(older, "\"%.*s\"", (int)(next - at), at);
        } else {
            g_string_append_len(older, at, next - at);
        }
    }
    return older;
}
