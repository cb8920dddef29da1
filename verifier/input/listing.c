/* One pass over the lines: labels, statements, and the directives that say what they belong to. */
#include "input/listing.h"

#include "input/code_limits.h"
#include "input/listing_units.h"

typedef struct Scanner {
    Listing *listing;
    Unit unit;
    Text rest; /* after the current line */
    uint32_t line;
    bool in_code, was_in_code;
    bool in_typed_function; /* between the .type and the .size that compilers write */
    Statement filler; /* padding if a label follows it, but data to run if an instruction does */
    uint64_t pushed_sections; /* one bit for each .pushsection: whether it left code */
} Scanner;

static uint32_t count_lines(Text text) {
    uint32_t lines = 0;
    for (; (text.at = memchr(text.at, '\n', text_length(text))); text.at++)
        lines++;
    return lines;
}

static Text take_line(Scanner *scanner) {
    const char *newline = memchr(scanner->rest.at, '\n', text_length(scanner->rest));
    Text line = {scanner->rest.at, newline ? newline : scanner->rest.end};
    scanner->rest.at = line.end + (newline != NULL);
    return line;
}

static void refuse(Scanner *scanner, char *cause) {
    if (scanner->listing->refusal) {
        g_free(cause);
        return;
    }
    scanner->listing->refusal = cause;
    scanner->listing->refusal_line = scanner->line;
}

static void refuse_unexpanded(Scanner *scanner, Text directive) {
    refuse(scanner, g_strdup_printf("'%.*s' needs the assembler or the preprocessor: assemble it "
                                    "first and check the object",
                                    (int)text_length(directive), directive.at));
}

/* Gives the text up to `closing`, and goes on after that line. */
static Text skip_block(Scanner *scanner, const char *closing,
                       const char *(*find)(Text text, const char *part)) {
    const char *end = find(scanner->rest, closing);
    if (!end) {
        refuse(scanner, g_strdup_printf("the file ends before '%s'; it may be cut off", closing));
        scanner->rest.at = scanner->rest.end;
        return scanner->rest;
    }
    Text body = {scanner->rest.at, end};
    scanner->line += count_lines(body) + 1;
    scanner->rest.at = end;
    take_line(scanner);
    return body;
}

static void add_statement(Scanner *scanner, const char *start) {
    Statement statement = {start - scanner->listing->text.at, scanner->line};
    if (scanner->in_code && scanner->filler.line)
        g_array_append_val(scanner->listing->statements, scanner->filler);
    if (scanner->in_code)
        g_array_append_val(scanner->listing->statements, statement);
    scanner->filler.line = 0;
}

static void add_label(Scanner *scanner, Text name) {
    Label label = {name, scanner->listing->statements->len};
    scanner->filler.line = 0;
    if (scanner->in_code)
        g_array_append_val(scanner->listing->labels, label);
}

static void enter_section(Scanner *scanner, bool is_code) {
    scanner->in_typed_function &= is_code;
    scanner->filler.line = 0;
    scanner->was_in_code = scanner->in_code;
    scanner->in_code = is_code;
}

static bool names_code_section(Text operands) {
    Text name = text_take_name(&operands);
    const char *comma = memchr(operands.at, ',', text_length(operands));
    Text flags = {comma ? comma + 1 : operands.end, operands.end};
    flags = text_take_name(&flags);
    return text_starts_with(name, ".text") || text_is(name, ".init") || text_is(name, ".fini") ||
           memchr(flags.at, 'x', text_length(flags)) || text_find(operands, "#execinstr");
}

static void set_processor(Scanner *scanner, Text target) {
    const char *start = text_find(target, "-gfx");
    if (!start)
        return;
    Text name = {start + 1, start + 1};
    while (name.end < target.end && (g_ascii_isalnum(*name.end) || *name.end == '-'))
        name.end++;
    scanner->unit.processor = name;
    scanner->listing->is_amdgpu = true;
}

static bool is_any_of(Text word, const char *const *list) {
    for (; *list; list++)
        if (text_is(word, *list))
            return true;
    return false;
}

static bool scan_section_directive(Scanner *scanner, Text name, Text operands) {
    if (text_is(name, ".text") || text_is(name, ".data") || text_is(name, ".rodata") ||
        text_is(name, ".bss")) {
        enter_section(scanner, text_is(name, ".text"));
    } else if (text_is(name, ".section")) {
        enter_section(scanner, names_code_section(operands));
    } else if (text_is(name, ".pushsection")) {
        if (scanner->in_code && names_code_section(operands))
            refuse_unexpanded(scanner, name); /* it lays code out in another order */
        scanner->pushed_sections = scanner->pushed_sections << 1 | scanner->in_code;
        enter_section(scanner, names_code_section(operands));
    } else if (text_is(name, ".popsection")) {
        enter_section(scanner, scanner->pushed_sections & 1);
        scanner->pushed_sections >>= 1;
    } else if (text_is(name, ".previous")) {
        enter_section(scanner, scanner->was_in_code);
    } else {
        return false;
    }
    return true;
}

static void scan_directive(Scanner *scanner, Text name, Text operands) {
    static const char *const unexpanded[] = {".macro",   ".rept",   ".rep",        ".irp", ".irpc",
                                             ".include", ".incbin", ".subsection", NULL};
    static const char *const data[] = {".long", ".int",   ".word",  ".quad",  ".short",
                                       ".byte", ".2byte", ".4byte", ".8byte", ".inst",
                                       ".octa", ".hword", NULL};
    static const char *const fillers[] = {".fill",  ".space",    ".skip",    ".zero",
                                          ".ascii", ".p2alignl", ".balignl", NULL};
    static const char *const blocks[] = {".amdgpu_metadata", ".amdgpu_pal_metadata",
                                         ".amd_amdgpu_hsa_metadata", ".amd_kernel_code_t", NULL};
    if (text_is(name, ".set") || text_is(name, ".equ") || text_is(name, ".equiv")) {
        Text symbol = text_take_name(&operands);
        text_take(&operands, ',');
        symbols_define(scanner->listing->symbols, symbol, operands);
        return;
    }
    if (text_is(name, ".loc") || text_starts_with(name, ".cfi_"))
        return;
    if (text_is(name, ".type") || text_is(name, ".section") || text_is(name, ".pushsection"))
        operands = text_statement(operands); /* these are searched for words */
    if (scan_section_directive(scanner, name, operands))
        return;
    if (text_is(name, ".type") || text_is(name, ".globl") || text_is(name, ".global")) {
        Text symbol = text_take_name(&operands);
        bool is_typed = text_is(name, ".type") && text_find(operands, "function");
        scanner->in_typed_function |= is_typed;
        if (is_typed)
            unit_declare_function(&scanner->unit, symbol, (Text){0});
        else if (!text_is(name, ".type"))
            unit_declare_symbol(&scanner->unit, symbol);
    } else if (text_is(name, ".size")) {
        scanner->in_typed_function = false;
    } else if (text_is(name, ".amdhsa_kernel")) {
        unit_declare_function(
            &scanner->unit, text_take_name(&operands),
            skip_block(scanner, ".end_amdhsa_kernel", text_find_outside_comments));
    } else if (text_is(name, ".amdgcn_target") || text_is(name, ".amd_amdgpu_isa")) {
        if (!text_is_empty(scanner->unit.processor) && text_is(name, ".amdgcn_target"))
            unit_finish(&scanner->unit, scanner->listing);
        set_processor(scanner, operands);
    } else if (is_any_of(name, blocks)) {
        g_autofree char *closing =
            g_strdup_printf(".end_%.*s", (int)text_length(name) - 1, name.at + 1);
        Text body = skip_block(scanner, closing, text_find);
        if (text_is(name, ".amdgpu_metadata"))
            scanner->unit.metadata = body;
        const char *target = text_find(body, "amdhsa.target:");
        if (target && text_is_empty(scanner->unit.processor))
            set_processor(scanner, (Text){target, body.end});
    } else if (is_any_of(name, unexpanded) || text_starts_with(name, ".if")) {
        refuse_unexpanded(scanner, name);
    } else if (is_any_of(name, data) || text_starts_with(name, ".dc")) {
        add_statement(scanner, name.at);
    } else if (is_any_of(name, fillers)) {
        scanner->filler = (Statement){name.at - scanner->listing->text.at, scanner->line};
    } else if (text_is(name, ".end")) {
        scanner->rest.at = scanner->rest.end;
    }
}

/* The assembler takes these lines as comments, but the preprocessor and the bundler do not. */
static void scan_hash_line(Scanner *scanner, Text line) {
    static const char *const preprocessor[] = {"define", "include", "if", "ifdef", "ifndef", NULL};
    Text rest = {line.at + 1, line.end};
    Text word = text_take_name(&rest);
    if (word.at == line.at + 1 && is_any_of(word, preprocessor)) {
        refuse_unexpanded(scanner, (Text){line.at, word.end});
    } else if (text_is(word, "__CLANG_OFFLOAD_BUNDLE____START__")) {
        unit_finish(&scanner->unit, scanner->listing);
        enter_section(scanner, true);
        if (!text_find(rest, "amdgcn"))
            skip_block(scanner, "__CLANG_OFFLOAD_BUNDLE____END__", text_find);
    }
}

/* Nothing, or an address and a space. */
static bool may_precede_listed_label(Text text) {
    const char *at = text.at;
    while (at < text.end && g_ascii_isxdigit(*at))
        at++;
    return text_is_empty(text) || (at - text.at >= 8 && at + 1 == text.end && *at == ' ');
}

/* It starts with a file's name, which may look like anything. Most lines are told by their end. */
static bool is_amdgpu_heading(Text line) {
    static const char ending[] = ":\tfile format elf64-amdgpu";
    line.end -= !text_is_empty(line) && line.end[-1] == '\r';
    return text_length(line) >= strlen(ending) && line.end[-1] == 'u' &&
           !memcmp(line.end - strlen(ending), ending, strlen(ending));
}

static void start_listed_file(Scanner *scanner) {
    unit_finish(&scanner->unit, scanner->listing);
    enter_section(scanner, false); /* tables of headers and symbols may come first */
    scanner->listing->is_disassembly = true;
}

/* The headings that llvm-objdump prints, and its labels such as "00001000 <name>:". */
static bool scan_disassembly_line(Scanner *scanner, Text line) {
    static const char *const data_sections[] = {"data", ".note",    ".dyn",   "hash",
                                                "tab",  ".comment", ".debug", ".rel",
                                                ".bss", "_frame",   ".got"};
    const char *open = memchr(line.at, '<', text_length(line));
    const char *close = open ? text_find((Text){open, line.end}, ">:") : NULL;
    if (close && may_precede_listed_label((Text){line.at, open})) {
        Text name = {open + 1, close};
        add_label(scanner, name);
        unit_declare_symbol(&scanner->unit, name);
    } else if (text_starts_with(line, "Disassembly of section ")) {
        bool is_data = false;
        for (unsigned i = 0; i < G_N_ELEMENTS(data_sections) && !text_find(line, ".text"); i++)
            is_data |= text_find(line, data_sections[i]) != NULL;
        enter_section(scanner, !is_data);
    } else if (text_find(line, ":\tfile format ")) {
        start_listed_file(scanner);
        scanner->listing->is_amdgpu |= text_find(line, "format elf64-amdgpu") != NULL;
    } else {
        return false;
    }
    scanner->listing->is_disassembly = true;
    return true;
}

/* Where a block comment opens, outside strings and before any line comment. */
static const char *find_block_comment(Text text) {
    if (!memchr(text.at, '*', text_length(text)))
        return NULL;
    for (const char *at = text.at; at + 1 < text.end && *at != ';'; at++)
        if (*at == '"')
            at = text_past_string((Text){at, text.end}) - 1;
        else if (at[0] == '/' && (at[1] == '*' || at[1] == '/'))
            return at[1] == '*' ? at : NULL;
    return NULL;
}

/* A block comment can make one statement of several lines. */
static Text extend_line(Scanner *scanner, Text line, uint32_t *extra_lines) {
    for (const char *open, *from = line.at; (open = find_block_comment((Text){from, line.end}));) {
        const char *close = text_find((Text){open + 2, scanner->rest.end}, "*/");
        if (!close) {
            refuse(scanner, g_strdup("a comment is never closed"));
            scanner->rest.at = scanner->rest.end;
            return (Text){line.at, line.at};
        }
        if (close >= line.end) {
            *extra_lines += count_lines((Text){line.end, close});
            scanner->rest.at = close;
            line.end = take_line(scanner).end;
        }
        from = close + 2;
    }
    return line;
}

static void refuse_past_limits(Scanner *scanner, Text statement) {
    int depth = 0;
    if (text_length(statement) > MOST_LINE_MIB << 20)
        refuse(scanner, g_strdup(PAST_LINE));
    for (const char *at = statement.at; at < statement.end && depth <= MOST_NESTING; at++)
        depth += (*at == '(') - (*at == ')');
    if (depth > MOST_NESTING)
        refuse(scanner, g_strdup("parentheses " PAST_NESTING));
}

/* A disassembly prints every symbol alike. One that is an instruction's only operand is a label. */
static void scan_instruction(Scanner *scanner, const char *start, Text operands) {
    add_statement(scanner, start);
    if (G_UNLIKELY(operands.end - start > MOST_NESTING) && scanner->in_code)
        refuse_past_limits(scanner, text_statement((Text){start, operands.end}));
    if (!scanner->listing->is_disassembly)
        return;
    Text name = text_take_name(&operands);
    text_skip_blanks(&operands);
    if (!text_is_empty(name) && !g_ascii_isdigit(*name.at) &&
        (text_is_empty(operands) || *operands.at == '/'))
        unit_declare_branch_target(&scanner->unit, name);
}

static void scan_line(Scanner *scanner, Text line) {
    if (!text_is_empty(line) && !g_ascii_isspace(*line.at) && *line.at != ';' &&
        scan_disassembly_line(scanner, line))
        return;
    for (;;) {
        text_skip_blanks(&line);
        if (text_is_empty(line) || *line.at == ';' || text_starts_with(line, "//"))
            return;
        if (*line.at == '#') {
            scan_hash_line(scanner, line);
            return;
        }
        const char *start = line.at;
        Text name = text_take_name(&line);
        if (text_take(&line, ':')) {
            add_label(scanner, name);
            continue;
        }
        if (text_take(&line, '='))
            symbols_define(scanner->listing->symbols, name, line);
        else if (*start == '.')
            scan_directive(scanner, name, line);
        else
            scan_instruction(scanner, start, line);
        return;
    }
}

Listing *listing_read(const char *text, size_t size) {
    Listing *listing = g_new0(Listing, 1);
    size -= size && !text[size - 1]; /* as saved from a C string */
    listing->text = (Text){text, text + size};
    listing->statements = g_array_new(FALSE, FALSE, sizeof(Statement));
    listing->labels = g_array_new(FALSE, FALSE, sizeof(Label));
    listing->functions = g_array_new(FALSE, FALSE, sizeof(ListedFunction));
    listing->symbols = symbols_new();
    Scanner scanner = {.listing = listing, .rest = listing->text, .line = 1, .in_code = true};
    unit_init(&scanner.unit);

    if (size > UINT32_MAX) {
        refuse(&scanner, g_strdup("assembly text is limited to 4 GiB"));
        scanner.rest.at = scanner.rest.end;
    }
    if (size > 1 && !memchr(text, '\n', size) && memchr(text, '\r', size - 1))
        refuse(&scanner, g_strdup("its lines end in CR alone; save it with LF or CRLF"));
    if (text_starts_with(scanner.rest, "\xef\xbb\xbf"))
        scanner.rest.at += 3;
    while (!text_is_empty(scanner.rest)) {
        uint32_t extra_lines = 0;
        Text line = take_line(&scanner);
        if (G_UNLIKELY(is_amdgpu_heading(line))) {
            start_listed_file(&scanner);
            listing->is_amdgpu = true;
        } else {
            scan_line(&scanner, extend_line(&scanner, line, &extra_lines));
        }
        scanner.line += 1 + extra_lines;
    }
    unit_finish(&scanner.unit, listing);
    unit_clear(&scanner.unit);
    if (scanner.in_typed_function && listing->functions->len)
        g_array_index(listing->functions, ListedFunction, listing->functions->len - 1)
            .ends_with_file = true;
    if (listing->refusal)
        g_array_set_size(listing->functions, 0);
    return listing;
}

void listing_free(Listing *listing) {
    g_array_unref(listing->statements);
    g_array_unref(listing->labels);
    g_array_unref(listing->functions);
    symbols_free(listing->symbols);
    g_free(listing->refusal);
    g_free(listing);
}

bool descriptor_setting(Text descriptor, const char *directive, int64_t *value) {
    Text setting = {descriptor.at ? text_find_outside_comments(descriptor, directive) : NULL,
                    descriptor.end};
    return setting.at && !text_is_empty(text_take_name(&setting)) &&
           text_take_integer(&setting, value);
}

const Mode *listing_mode(const ListedFunction *function, const Family *family) {
    if (!function->descriptor.at)
        return NULL;
    for (unsigned i = 0; i < family->mode_count && family->modes[i].directive; i++) {
        const Mode *mode = &family->modes[i];
        int64_t value;
        if (descriptor_setting(function->descriptor, mode->directive, &value) &&
            value == mode->descriptor_value)
            return mode;
    }
    return &family->modes[0];
}
