#include "report/matrix.h"

/* A target that only a later compiler has goes after the one that it follows there. */
GPtrArray *matrix_rows(const Report *report) {
    GPtrArray *rows = g_ptr_array_new();
    unsigned next = 0;
    for (unsigned i = 0; i < report->squares->len; i++) {
        const Square *square = report->squares->pdata[i];
        if (!g_ptr_array_find(rows, square->target, &next))
            g_ptr_array_insert(rows, (int)next, (gpointer)square->target);
        next++;
    }
    return rows;
}

int matrix_find(const Report *report, const Candidate *candidate, const char *target) {
    for (unsigned i = 0; i < report->squares->len; i++) {
        const Square *square = report->squares->pdata[i];
        if (square->candidate == candidate && square->target == target)
            return (int)i;
    }
    return -1;
}
