#include "ir/names.h"

#include <fnmatch.h>

static const NameRow *find_row(const NameRow *row, const char *name, const char *meaning) {
    for (; row->meaning; row++)
        if ((!meaning || g_str_equal(row->meaning, meaning)) &&
            !fnmatch(row->pattern, name, FNM_NOESCAPE))
            return row;
    return NULL;
}

const char *name_meaning(const NameRow *table, const char *name) {
    const NameRow *row = find_row(table, name, NULL);
    return row ? row->meaning : "";
}

bool name_means(const NameRow *table, const char *name, const char *meaning) {
    return find_row(table, name, meaning);
}

const char *name_for(const NameRow *table, const char *meaning) {
    while (table->meaning && !g_str_equal(table->meaning, meaning))
        table++;
    return table->meaning ? table->pattern : "";
}

unsigned name_number(const NameRow *table, const char *name) {
    const NameRow *row = find_row(table, name, NULL);
    return row ? row->number : 0;
}
