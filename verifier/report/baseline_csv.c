/* A baseline as CSV: written plainly, and read as an editor or a spreadsheet saves it. */
#include "report/baseline.h"

#include <csv.h>
#include <inttypes.h>

enum { MOST_COLUMNS = 1024, HEADER_NAMES = 6, MOST_TITLE_LINES = 1000 };
enum { COLUMN_COUNT = KEY_FIELD_COUNT, KNOWN_COLUMNS };

/* A spreadsheet would run a cell that starts so, unless an apostrophe comes first. */
static const char FORMULA_STARTS[] = "=+-@'";

static const char *column_name(unsigned column) {
    return column == COLUMN_COUNT ? "count" : key_field_names[column];
}

typedef struct Reader Reader;
typedef void RowTaker(Reader *reader, char **cells, unsigned count);

struct Reader {
    Baseline *baseline;
    RowTaker *take_row;
    GPtrArray *cells;
    unsigned line, row_line;
    int last_terminator;
    char *problem;
    unsigned width;
    bool is_at_row_start, is_header, is_entry;
    int positions[KNOWN_COLUMNS];
    GArray *note_positions;
};

static void G_GNUC_PRINTF(2, 3) complain(Reader *reader, const char *format, ...) {
    g_autofree char *cause = FORMATTED(format);
    if (!reader->problem)
        reader->problem =
            g_strdup_printf("%s:%u: %s", reader->baseline->name, reader->row_line, cause);
}

/* Also the no-break spaces that come with pasted text. */
static char *trimmed(const char *text, size_t size) {
    const char *end = text + size;
    while (text < end && g_unichar_isspace(g_utf8_get_char(text)))
        text = g_utf8_next_char(text);
    while (text < end && g_unichar_isspace(g_utf8_get_char(g_utf8_prev_char(end))))
        end = g_utf8_prev_char(end);
    return g_strndup(text, end - text);
}

static void end_cell(void *data, size_t size, void *context) {
    Reader *reader = context;
    const char *text = size ? data : "";
    for (size_t i = 0; i < size; i++)
        reader->line += text[i] == '\n';
    char *cell = trimmed(text, size);
    if (cell[0] == '\'' && cell[1] && strchr(FORMULA_STARTS, cell[1]))
        memmove(cell, cell + 1, strlen(cell));
    if (reader->cells->len < MOST_COLUMNS || *cell)
        g_ptr_array_add(reader->cells, g_steal_pointer(&cell));
    g_free(cell);
}

static void end_row(int terminator, void *context) {
    Reader *reader = context;
    GPtrArray *cells = reader->cells;
    bool ends_crlf = terminator == '\n' && reader->last_terminator == '\r' && !cells->len;
    unsigned count = cells->len;
    while (count && !*(char *)cells->pdata[count - 1])
        count--;
    if (count && !reader->problem)
        reader->take_row(reader, (char **)cells->pdata, count);
    g_ptr_array_set_size(cells, 0);
    reader->is_at_row_start = true;
    reader->last_terminator = terminator;
    reader->row_line = reader->line += !ends_crlf;
}

static size_t line_size(const char *line, const char *end) {
    const char *at = line;
    while (at < end && *at != '\r' && *at != '\n')
        at++;
    return at - line;
}

/* A comment is no CSV, so it may hold any quotes. */
static bool feed_lines(struct csv_parser *parser, Reader *reader, const char *text,
                       const char *end) {
    for (size_t size; text < end; text += size) {
        size = line_size(text, end);
        bool is_comment = reader->is_at_row_start && size > 1 && !memcmp(text, "# ", 2);
        size = MAX(size, 1);
        reader->is_at_row_start = false;
        if (!is_comment && csv_parse(parser, text, size, end_cell, end_row, reader) != size)
            return false;
    }
    return true;
}

/* False if a quote is misplaced or never closed. */
static bool read_rows(Reader *reader, const char *text, size_t size, char delimiter,
                      RowTaker *take_row) {
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&parser, delimiter);
    csv_set_blk_size(&parser, size + 1); /* it grows by this much, not by doubling */
    reader->take_row = take_row;
    bool is_sound = feed_lines(&parser, reader, text, text + size) &&
                    !csv_fini(&parser, end_cell, end_row, reader);
    csv_free(&parser);
    g_ptr_array_set_size(reader->cells, 0);
    return is_sound;
}

static int column_named(const char *name) {
    for (int column = 0; column < KNOWN_COLUMNS; column++)
        if (!g_ascii_strcasecmp(name, column_name(column)))
            return column;
    return -1;
}

static const char *severity_named(const char *name) {
    int severity = name_index(NAMES(severity_names, SEVERITY_COUNT), name);
    return severity < 0 ? NULL : severity_names[severity];
}

static void classify_row(Reader *reader, char **cells, unsigned count) {
    unsigned names = 0;
    for (unsigned i = 0; i < count; i++) {
        names += column_named(cells[i]) >= 0;
        reader->is_entry |= count >= HEADER_NAMES && severity_named(cells[i]);
    }
    reader->is_header = names >= HEADER_NAMES;
}

/* The delimiter with which the line names most of the columns, or 0. */
static char header_delimiter(Reader *reader, const char *line, size_t size) {
    for (const char *delimiter = ",;\t"; *delimiter; delimiter++) {
        Reader guess = {.cells = reader->cells};
        if (memchr(line, *delimiter, size))
            read_rows(&guess, line, size, *delimiter, classify_row);
        if (guess.is_header)
            return *delimiter;
        if (guess.is_entry && *line != '#')
            complain(reader, "an entry comes before the header, which may have been sorted away");
    }
    return 0;
}

static const char *cell_at(char **cells, unsigned count, int position) {
    return position >= 0 && (unsigned)position < count ? cells[position] : "";
}

/* A spreadsheet may write a whole number with a fraction of zeros. */
static uint64_t read_number(Reader *reader, char **cells, unsigned count, unsigned column) {
    const char *text = cell_at(cells, count, reader->positions[column]);
    size_t digits = strspn(text, "0123456789");
    const char *rest = text + digits;
    if ((*rest == '.' || *rest == ',') && strspn(rest + 1, "0") < 3)
        rest += 1 + strspn(rest + 1, "0");
    if (!digits || digits > 9 || *rest)
        complain(reader, "the column '%s' holds '%.80s', where a whole number is expected",
                 column_name(column), text);
    return g_ascii_strtoull(text, NULL, 10);
}

static const char *read_severity(Reader *reader, const char *text) {
    if (severity_named(text))
        return severity_named(text);
    complain(reader, "the column 'severity' holds '%.80s'; the choices are: %s %s %s %s", text,
             severity_names[0], severity_names[1], severity_names[2], severity_names[3]);
    return text;
}

/* Gives its format. */
static const char *check_row(Reader *reader, char **cells, unsigned count) {
    uint64_t version = read_number(reader, cells, count, KEY_VERSION);
    if (version == 0 || version > IDENTITY_COUNT)
        complain(reader,
                 "this baseline has format version %" PRIu64 ", and this fenceline reads 1 to %d",
                 version, IDENTITY_COUNT);
    for (unsigned column = KEY_PRODUCER; version > 1 && column <= KEY_COUNTER; column++)
        if (reader->positions[column] < 0)
            complain(reader, "the column '%s' is missing", column_name(column));
    if (count > reader->width)
        complain(reader, "more cells than the header has; quote any text that holds a delimiter");
    if (!*cell_at(cells, count, reader->positions[KEY_RULE]))
        complain(reader, "the column 'rule' may not be empty");
    return format_versions[version == 1 ? IDENTITY_1 : IDENTITY_2];
}

/* A row that stands twice, as after a merge, must not accept twice as many. */
static void take_entry(Reader *reader, char **cells, unsigned count) {
    unsigned first = 0;
    while (!*cells[first])
        first++;
    if (cells[first][0] == '#' &&
        !g_ascii_isdigit(*cell_at(cells, count, reader->positions[KEY_VERSION])))
        return;
    const char *version = check_row(reader, cells, count);
    g_auto(GStrv) own = g_new0(char *, KEY_FIELD_COUNT + 1);
    const char *fields[KEY_FIELD_COUNT];
    for (unsigned i = 0; i < KEY_FIELD_COUNT; i++)
        fields[i] = own[i] = (i == KEY_FUNCTION ? stable_symbol : printable)(
            cell_at(cells, count, reader->positions[i]));
    fields[KEY_VERSION] = version;
    fields[KEY_SEVERITY] = read_severity(reader, fields[KEY_SEVERITY]);
    uint64_t accepted = read_number(reader, cells, count, COLUMN_COUNT);
    BaselineEntry *entry = baseline_entry(reader->baseline, fields);
    if (entry->line && entry->count != accepted)
        complain(reader, "line %u has the same entry with another count; keep one", entry->line);
    if (entry->line)
        return;
    entry->line = reader->row_line;
    entry->count = accepted;
    const GArray *positions = reader->note_positions;
    entry->notes = g_new0(char *, positions->len + 1);
    for (unsigned i = 0; i < positions->len; i++)
        entry->notes[i] = g_strdup(cell_at(cells, count, g_array_index(positions, int, i)));
}

static void take_header(Reader *reader, char **cells, unsigned count) {
    if (count > MOST_COLUMNS) {
        complain(reader, "more than %d columns", MOST_COLUMNS);
        return;
    }
    memset(reader->positions, -1, sizeof reader->positions);
    for (int position = 0; position < (int)count; position++) {
        int column = column_named(cells[position]);
        if (column >= 0 && reader->positions[column] >= 0)
            complain(reader, "the column '%s' appears twice", column_name(column));
        if (column >= 0) {
            reader->positions[column] = position;
        } else {
            g_array_append_val(reader->note_positions, position);
            g_ptr_array_add(reader->baseline->note_columns, g_strdup(cells[position]));
        }
    }
    for (unsigned column = 0; column < KNOWN_COLUMNS; column++)
        if (reader->positions[column] < 0 && (column < KEY_PRODUCER || column > KEY_COMPILER))
            complain(reader, "the column '%s' is missing", column_name(column));
    reader->width = count;
    reader->take_row = take_entry;
}

/* Whatever lies above the header is a title. */
static void read_text(Reader *reader, const char *text, const char *end) {
    for (const char *line = text; line < end && reader->line <= MOST_TITLE_LINES;
         reader->row_line = ++reader->line) {
        size_t size = line_size(line, end);
        char delimiter = header_delimiter(reader, line, size);
        if (delimiter && !read_rows(reader, line, end - line, delimiter, take_header))
            complain(reader, "a quote is misplaced or never closed");
        if (delimiter)
            return;
        if (size && g_ascii_strncasecmp(line, "sep=", MIN(size, 4)) != 0)
            g_ptr_array_add(reader->baseline->title, g_strndup(line, size));
        line += size + 1 + (end - line > (ptrdiff_t)size + 1 && !memcmp(line + size, "\r\n", 2));
    }
    reader->row_line = 1;
    complain(reader, "not a baseline: no row names columns such as target, rule and function");
}

Baseline *baseline_parse(const char *name, const char *text, size_t size, char **problem) {
    static const char BOM[] = "\xEF\xBB\xBF";
    g_autoptr(Baseline) baseline = baseline_new(name);
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) note_positions = g_array_new(FALSE, FALSE, sizeof(int));
    Reader reader = {baseline, .cells = cells, .line = 1, .row_line = 1,
                     .note_positions = note_positions};
    size_t skipped = size >= strlen(BOM) && !memcmp(text, BOM, strlen(BOM)) ? strlen(BOM) : 0;
    const char *stop;
    if (g_utf8_validate_len(text, size, &stop)) {
        read_text(&reader, text + skipped, text + size);
    } else {
        for (const char *at = text; at < stop; at++)
            reader.row_line += *at == '\n';
        complain(&reader, "this is not UTF-8 text; save it as CSV UTF-8");
    }
    *problem = reader.problem;
    return reader.problem ? NULL : g_steal_pointer(&baseline);
}

static void write_cell(const char *text, FILE *out) {
    g_autofree char *cell =
        g_strconcat(*text && strchr(FORMULA_STARTS, *text) ? "'" : "", text, NULL);
    fputc(',', out);
    if (strpbrk(cell, ",;\"\t\r\n"))
        csv_fwrite(out, cell, strlen(cell));
    else
        fputs(cell, out);
}

static int compare_entries(gconstpointer first, gconstpointer second) {
    const BaselineEntry *a = *(BaselineEntry *const *)first, *b = *(BaselineEntry *const *)second;
    int order = 0;
    for (unsigned field = 0; !order && field < KEY_FIELD_COUNT; field++)
        order = strcmp(a->fields[field], b->fields[field]);
    return order;
}

void baseline_write(const Baseline *baseline, FILE *out) {
    const GPtrArray *note_columns = baseline->note_columns;
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    g_ptr_array_extend(entries, baseline->entries, NULL, NULL);
    g_ptr_array_sort(entries, compare_entries);
    FOR_EACH(const char, line, baseline->title)
        fprintf(out, "%s\n", line);
    unsigned field_count = KEY_COMPILER;
    FOR_EACH(const BaselineEntry, entry, entries)
        field_count = entry->count && *entry->fields[KEY_COMPILER] ? KEY_COMPILER + 1 : field_count;
    fputs(column_name(KEY_VERSION), out);
    for (unsigned field = 0; field < field_count; field++)
        write_cell(key_field_names[field], out);
    write_cell(column_name(COLUMN_COUNT), out);
    FOR_EACH(const char, column, note_columns)
        write_cell(column, out);
    FOR_EACH(const BaselineEntry, entry, entries) {
        if (!entry->count)
            continue;
        fprintf(out, "\n%s", entry->fields[KEY_VERSION]);
        for (unsigned field = 0; field < field_count; field++)
            write_cell(entry->fields[field], out);
        fprintf(out, ",%" PRIu64, entry->count);
        for (unsigned k = 0; k < note_columns->len; k++)
            write_cell(entry->notes ? entry->notes[k] : "", out);
    }
    fputc('\n', out);
}
