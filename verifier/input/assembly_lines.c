#include "input/assembly_lines.h"

bool directive_opens_block(Text name) {
    static const char *const blocks[] = {".amdhsa_kernel",           ".amdgpu_metadata",
                                         ".amdgpu_pal_metadata",     ".amd_kernel_code_t",
                                         ".amd_amdgpu_hsa_metadata", NULL};
    return text_starts_with(name, ".amd") && text_is_any_of(name, blocks);
}

unsigned directive_data_size(Text name) {
    static const struct {
        const char *name;
        unsigned size;
    } directives[] = {{".long", 4},  {".int", 4},   {".4byte", 4}, {".dc.l", 4},  {".inst", 4},
                      {".quad", 8},  {".8byte", 8}, {".octa", 16}, {".short", 2}, {".2byte", 2},
                      {".value", 2}, {".dc.w", 2},  {".dc", 2},    {".byte", 1},  {".dc.b", 1}};
    for (unsigned i = 0; i < G_N_ELEMENTS(directives); i++)
        if (text_is(name, directives[i].name))
            return directives[i].size;
    return 0;
}

Text source_printed_label(Text line) {
    enum { ADDRESS_DIGITS = 16 };
    Text name = text_statement(line), rest = name;
    uint64_t address;
    if (text_length(name) < 2 || name.end[-1] != ':' || strchr("\"#", *name.at) ||
        g_ascii_isspace(*name.at))
        return (Text){0};
    rest.end = --name.end;
    if (text_take_hexadecimal(&rest, &address) == ADDRESS_DIGITS && text_starts_with(rest, " "))
        return text_trimmed(rest);
    return *name.at != '.' && text_find(name, "(") && text_find(name, ")") ? name : (Text){0};
}

bool source_needs_preprocessor(Text line) {
    static const char *const openers[] = {"define", "include", "if", "ifdef", "ifndef", NULL};
    Text rest = text_statement((Text){line.at + 1, line.end});
    Text word = text_take_name(&rest);
    text_skip_blanks(&rest);
    if (text_is(word, "endif"))
        return true;
    if (word.at == line.at + 1)
        return text_is_any_of(word, openers);
    if (text_is(word, "include"))
        return text_starts_with(rest, "\"") || text_starts_with(rest, "<");
    return text_is(word, "define") && past_any_of(rest, G_CSET_a_2_z " \t,.'-") < rest.end &&
           !g_ascii_isdigit(*rest.at);
}

Text source_included_name(const SourceLine *line) {
    Text name = line->operands;
    bool is_include = text_is(line->word, line->kind == LINE_HASH ? "include" : ".include");
    if (!is_include || line->kind == LINE_ASSIGNMENT || text_length(name) < 2 ||
        !strchr("\"<", *name.at) || !strchr("\">", name.end[-1]))
        return (Text){0};
    return (Text){name.at + 1, name.end - 1};
}

static bool leaves_comment_open(Text line) {
    for (const char *open; (open = text_find_block_comment(line));) {
        const char *close = text_find((Text){open + 2, line.end}, "*/");
        if (!close)
            return true;
        line.at = close + 2;
    }
    return false;
}

static void read_statement(Text rest, SourceLine *line) {
    for (text_skip_blanks(&rest); !text_is_empty(rest); text_skip_blanks(&rest)) {
        Text after = rest, name = text_take_name(&after);
        if (!text_is_empty(name) && !text_starts_with(after, "::") && text_take(&after, ':')) {
            line->has_label = true;
            rest = after;
            continue;
        }
        if (*rest.at == '#')
            return;
        line->word = *rest.at == '"' ? (Text){rest.at, rest.at} : name;
        line->kind =
            !text_is_empty(name) && text_take(&after, '=') ? LINE_ASSIGNMENT : LINE_STATEMENT;
        text_skip_blanks(&after);
        line->operands = after;
        return;
    }
}

bool source_next_line(SourceLines *lines, SourceLine *line) {
    if (text_is_empty(lines->rest))
        return false;
    Text rest = text_take_line(&lines->rest), none = {rest.at, rest.at};
    *line = (SourceLine){LINE_EMPTY, rest, none, none, .starts_in_comment = lines->in_comment};
    if (lines->in_comment) {
        const char *close = text_find(rest, "*/");
        if (!close)
            return true;
        rest.at = close + 2;
    }
    rest = text_trimmed(rest);
    bool is_hash = text_starts_with(rest, "#");
    lines->in_comment = !lines->in_block && (!is_hash || source_needs_preprocessor(rest)) &&
                        leaves_comment_open(rest);
    if (lines->in_block) {
        line->kind = LINE_IN_BLOCK;
        lines->in_block = !text_starts_with(rest, ".end_");
    } else if (lines->in_definition || is_hash) {
        line->kind = lines->in_definition ? LINE_CONTINUED : LINE_HASH;
        line->operands = (Text){rest.at + !lines->in_definition, rest.end};
        line->word = lines->in_definition ? none : text_take_name(&line->operands);
        line->operands = text_trimmed(text_statement(line->operands));
        lines->in_definition =
            text_ends_with(rest, "\\") && (lines->in_definition || text_is(line->word, "define"));
    } else if (!line->starts_in_comment && !text_is_empty(source_printed_label(line->whole))) {
        line->has_label = true;
    } else if (!is_shell_prompt(line->whole)) {
        read_statement(text_statement(rest), line);
        lines->in_block = line->kind == LINE_STATEMENT && directive_opens_block(line->word);
    }
    return true;
}
