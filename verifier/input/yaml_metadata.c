/* Reads events and builds no document, since the metadata can be as large as the code. */
#include "input/module_form.h"

#include "base/lazy.h"

#include <yaml.h>

#define YAML(name) LAZY("libyaml-0.so.2", yaml_##name)

/* libyaml takes time in the square of the depth. */
enum { MOST_DEPTH = 64 };

typedef struct Reader {
    yaml_parser_t parser;
    yaml_event_t event;
    unsigned depth; /* of the collections that are open after the event */
    MetadataFault *fault;
    GHashTable *sizes;
} Reader;

/* `rest` holds only blanks and comments up to the end of its line. */
static const char *past_line(Text rest) {
    while (!text_is_empty(rest) && *rest.at != '\n' && *rest.at != ';' &&
           !text_starts_with(rest, "//"))
        if (*rest.at != '/' || !text_skip_comment(&rest))
            rest.at++;
    text_take_line(&rest);
    return rest.at;
}

/* The assembler drops its own comments and the blanks at the ends of lines before it parses. */
static GString *without_comments(Text metadata) {
    GString *yaml = g_string_sized_new(text_length(metadata) + 1);
    while (!text_is_empty(metadata)) {
        for (; !text_is_empty(metadata) && (*metadata.at == ' ' || *metadata.at == '\t');
             metadata.at++)
            g_string_append_c(yaml, ' ');
        Text line = text_statement(metadata);
        text_append(yaml, line);
        metadata.at = past_line((Text){line.end, metadata.end});
        for (const char *at = line.end; at < metadata.at; at++) /* keeps the numbers of lines */
            if (*at == '\n')
                g_string_append_c(yaml, '\n');
    }
    return yaml;
}

static bool fail(Reader *reader, const char *cause, size_t line) {
    if (!reader->fault->cause)
        *reader->fault = (MetadataFault){cause, line};
    return false;
}

static bool refuse(Reader *reader, const char *cause) {
    return fail(reader, cause, reader->event.start_mark.line);
}

static bool is_opening(const yaml_event_t *event) {
    return event->type == YAML_SEQUENCE_START_EVENT || event->type == YAML_MAPPING_START_EVENT;
}

static bool advance(Reader *reader) {
    YAML(event_delete)(&reader->event);
    if (reader->fault->cause)
        return false;
    if (!YAML(parser_parse)(&reader->parser, &reader->event))
        return fail(reader, reader->parser.problem ? reader->parser.problem : "out of memory",
                    reader->parser.problem_mark.line);
    yaml_event_type_t type = reader->event.type;
    reader->depth += is_opening(&reader->event);
    reader->depth -= type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT;
    return reader->depth <= MOST_DEPTH || refuse(reader, "it is nested too deeply");
}

/* Moves to the next node of the collection at `depth`, past what is left of the present one. */
static bool next_in(Reader *reader, unsigned depth) {
    while (reader->depth > depth)
        if (!advance(reader))
            return false;
    return advance(reader) && reader->depth >= depth;
}

static bool is_word(const Reader *reader, const char *word) {
    return reader->event.type == YAML_SCALAR_EVENT &&
           !strcmp((const char *)reader->event.data.scalar.value, word);
}

static bool expect(Reader *reader, yaml_event_type_t type, const char *cause) {
    return reader->event.type == type || refuse(reader, cause);
}

static uint32_t read_size(Reader *reader) {
    static const char cause[] = "a work-group size is not a number";
    if (!expect(reader, YAML_SCALAR_EVENT, cause))
        return 0;
    const char *digits = (const char *)reader->event.data.scalar.value;
    Text text = {digits, digits + reader->event.data.scalar.length};
    int64_t value;
    if (!text_take_integer(&text, &value) || !text_is_empty(text))
        return refuse(reader, cause);
    return MIN((uint64_t)value, UINT32_MAX);
}

static void read_shape(Reader *reader, GroupSize *size) {
    unsigned depth = reader->depth;
    if (!expect(reader, YAML_SEQUENCE_START_EVENT, ".reqd_workgroup_size is not a list"))
        return;
    for (unsigned i = 0; i < G_N_ELEMENTS(size->required) && next_in(reader, depth); i++)
        size->required[i] = read_size(reader);
}

static void read_arguments(Reader *reader, unsigned depth, GroupSize *size) {
    uint32_t place = 0; /* 1 + the offset of this argument */
    bool is_size = false, is_offset = false;
    while (reader->depth > depth && advance(reader)) {
        size->takes_lds |=
            is_word(reader, DYNAMIC_LDS_POINTER) || is_word(reader, DYNAMIC_LDS_SIZE);
        if (is_offset && reader->event.type == YAML_SCALAR_EVENT)
            place = g_ascii_strtoull((const char *)reader->event.data.scalar.value, NULL, 0) + 1;
        is_offset = is_word(reader, ".offset");
        is_size |= is_word(reader, HIDDEN_GROUP_SIZE);
        if (reader->event.type == YAML_MAPPING_END_EVENT) {
            size->hidden_size = is_size ? place : size->hidden_size;
            place = is_size = false;
        }
    }
}

static void read_kernel(Reader *reader) {
    g_autofree char *symbol = NULL;
    GroupSize size = {0};
    for (unsigned depth = reader->depth; next_in(reader, depth);) {
        bool is_symbol = is_word(reader, ".symbol");
        bool is_most = is_word(reader, ".max_flat_workgroup_size");
        bool is_shape = is_word(reader, ".reqd_workgroup_size");
        bool is_arguments = is_word(reader, ".args");
        size.has_language |= is_word(reader, ".language");
        size.is_compiled |= is_word(reader, ".vgpr_spill_count");
        if (!next_in(reader, depth))
            return;
        if (is_arguments)
            read_arguments(reader, depth, &size);
        else if (is_most)
            size.most = read_size(reader);
        else if (is_shape)
            read_shape(reader, &size);
        else if (is_symbol && !symbol && expect(reader, YAML_SCALAR_EVENT, ".symbol is not a name"))
            symbol = g_strdup((const char *)reader->event.data.scalar.value);
    }
    if (symbol)
        g_hash_table_insert(reader->sizes, g_steal_pointer(&symbol), g_memdup2(&size, sizeof size));
}

static void read_kernels(Reader *reader) {
    if (is_word(reader, "") ||
        !expect(reader, YAML_SEQUENCE_START_EVENT, "amdhsa.kernels is not a list"))
        return;
    for (unsigned depth = reader->depth; next_in(reader, depth);)
        if (expect(reader, YAML_MAPPING_START_EVENT, "a kernel is not a mapping"))
            read_kernel(reader);
}

static void read_documents(Reader *reader) {
    while (advance(reader) && reader->event.type != YAML_STREAM_END_EVENT) {
        if (reader->depth != 1 || reader->event.type != YAML_MAPPING_START_EVENT)
            continue;
        while (next_in(reader, 1)) {
            bool is_kernels = is_word(reader, "amdhsa.kernels");
            if (next_in(reader, 1) && is_kernels)
                read_kernels(reader);
        }
    }
}

GHashTable *yaml_group_sizes(Text metadata, MetadataFault *fault) {
    g_autoptr(GString) yaml = without_comments(metadata);
    Reader reader = {.fault = fault,
                     .sizes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    *fault = (MetadataFault){0};
    YAML(parser_initialize)(&reader.parser);
    YAML(parser_set_input_string)(&reader.parser, (const unsigned char *)yaml->str, yaml->len);
    read_documents(&reader);
    YAML(event_delete)(&reader.event);
    YAML(parser_delete)(&reader.parser);
    if (fault->cause)
        g_hash_table_remove_all(reader.sizes);
    return reader.sizes;
}
