/* One pass over the lines: labels, statements, and the directives that say what they belong to. */
#include "input/listing.h"

#include "base/printable.h"
#include "input/assembly.h"
#include "input/assembly_lines.h"
#include "input/code_limits.h"
#include "target/encoding.h"

typedef struct Scanner {
    Listing *listing;
    ListedUnit unit;
    Text rest;             /* after the current line */
    const char *next_star; /* no block comment opens before it */
    uint32_t line;
    bool in_code, was_in_code;
    bool in_typed_function; /* between the .type and the .size that compilers write */
    uint32_t fillers;       /* the last statements: padding if a label follows, else data to run */
    uint64_t pushed_sections; /* one bit for each .pushsection: whether it left code */
    uint32_t stray_line;      /* of the first instruction outside code, or 0 */
} Scanner;

static void refuse(Scanner *scanner, const char *cause) {
    if (!scanner->listing->refusal)
        scanner->listing->refusal_line = listing_input_line(scanner->listing, scanner->line);
    fail_with(&scanner->listing->refusal, "%s", cause);
}

/* The same where nothing more can be read. */
static void stop_reading(Scanner *scanner, const char *cause) {
    refuse(scanner, cause);
    scanner->rest.at = scanner->rest.end;
}

static void leave_to_assembler(Scanner *scanner) {
    Listing *listing = scanner->listing;
    listing->needs_assembler = !listing->refusal && !listing->is_disassembly;
    stop_reading(scanner,
                 "a macro, a condition or an include cannot be read here: assemble it first");
}

/* Gives the text up to `closing`, and goes on after that line. */
static Text skip_block(Scanner *scanner, const char *closing,
                       const char *(*find)(Text text, const char *part)) {
    const char *end = find(scanner->rest, closing);
    if (!end) {
        g_autofree char *cause =
            g_strdup_printf("the file ends before '%s'; it may be cut off", closing);
        stop_reading(scanner, cause);
        scanner->rest.at = scanner->rest.end;
        return scanner->rest;
    }
    Text body = {scanner->rest.at, end};
    scanner->line += text_count_newlines(body) + 1;
    scanner->rest.at = end;
    text_take_line(&scanner->rest);
    return body;
}

static void add_statement(Scanner *scanner, const char *start) {
    Statement statement = {start - scanner->listing->text.at, scanner->line};
    if (scanner->in_code)
        g_array_append_val(scanner->listing->statements, statement);
    scanner->listing->has_data |= scanner->fillers > 0;
    scanner->fillers = 0;
}

static void add_filler(Scanner *scanner, const char *start) {
    Statement statement = {start - scanner->listing->text.at, scanner->line};
    if (scanner->in_code)
        g_array_append_val(scanner->listing->statements, statement);
    scanner->fillers += scanner->in_code;
}

static void drop_fillers(Scanner *scanner) {
    GArray *statements = scanner->listing->statements;
    if (scanner->fillers)
        g_array_set_size(statements, statements->len - scanner->fillers);
    scanner->fillers = 0;
}

/* Padding is zeros, or so many of one word that it cannot be meant as an instruction. */
static bool fills_with_instruction(Text operands) {
    enum { MOST_MEANT = 16 };
    int64_t count, size, value;
    return text_take_integer(&operands, &count) && text_take(&operands, ',') &&
           text_take_integer(&operands, &size) && text_take(&operands, ',') &&
           text_take_integer(&operands, &value) && value && size == WORD_BYTES && count > 0 &&
           count <= MOST_MEANT;
}

static void add_label(Scanner *scanner, Text name) {
    drop_fillers(scanner);
    Label label = {name, scanner->listing->statements->len};
    if (scanner->in_code)
        g_array_append_val(scanner->listing->labels, label);
}

static void finish_unit(Scanner *scanner) {
    drop_fillers(scanner);
    unit_finish(&scanner->unit, scanner->listing);
}

static void enter_section(Scanner *scanner, bool is_code) {
    scanner->in_typed_function &= is_code;
    drop_fillers(scanner);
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

Text processor_in_target(Text target) {
    const char *start = text_find(target, "-gfx");
    Text name = {start ? start + 1 : target.end, start ? start + 1 : target.end};
    while (name.end < target.end && (g_ascii_isalnum(*name.end) || *name.end == '-'))
        name.end++;
    return name;
}

static void set_processor(Scanner *scanner, Text target) {
    if (text_is_empty(processor_in_target(target)))
        return;
    scanner->unit.processor = processor_in_target(target);
    scanner->listing->is_amdgpu = true;
}

/* Compiler Explorer shows a name demangled, and with no quotes: ".type f(int, int),@function". */
static Text take_declared_name(Text *operands) {
    Text whole = *operands, name = text_take_name(operands);
    if (text_is_empty(*operands) || *operands->at == ',')
        return name;
    whole = text_trimmed(text_statement(whole));
    if (!memchr(whole.at, '(', text_length(whole)) || *whole.at == '"')
        return name;
    const char *type = text_find(whole, ",@");
    operands->at = whole.end = type ? type : whole.end;
    return whole;
}

static bool scan_section_directive(Scanner *scanner, Text name, Text operands) {
    if (text_is(name, ".text") || text_is(name, ".data") || text_is(name, ".rodata") ||
        text_is(name, ".bss")) {
        enter_section(scanner, text_is(name, ".text"));
    } else if (text_is(name, ".section")) {
        enter_section(scanner, names_code_section(operands));
    } else if (text_is(name, ".pushsection")) {
        if (scanner->in_code && names_code_section(operands))
            leave_to_assembler(scanner); /* it lays code out in another order */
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
    static const char *const unsized_data[] = {".word",   ".hword",  ".float",
                                               ".single", ".double", NULL};
    static const char *const fillers[] = {".fill",  ".space",    ".skip",    ".zero",
                                          ".ascii", ".p2alignl", ".balignl", NULL};
    if (text_is(name, ".set") || text_is(name, ".equ") || text_is(name, ".equiv")) {
        Text symbol = text_take_name(&operands);
        text_take(&operands, ',');
        symbols_define(scanner->listing->symbols, symbol, operands);
        return;
    }
    if (text_is(name, ".loc") || text_is(name, ".p2align") || text_starts_with(name, ".cfi_"))
        return;
    if (text_is(name, ".type") || text_is(name, ".section") || text_is(name, ".pushsection"))
        operands = text_statement(operands); /* these are searched for words */
    if (scan_section_directive(scanner, name, operands))
        return;
    if (text_is(name, ".type") || text_is(name, ".globl") || text_is(name, ".global")) {
        Text symbol = take_declared_name(&operands);
        bool is_typed = text_is(name, ".type") && text_find(operands, "function");
        scanner->in_typed_function |= is_typed;
        if (is_typed || !text_is(name, ".type"))
            unit_declare(&scanner->unit, symbol)->is_function |= is_typed;
    } else if (text_is(name, ".size")) {
        scanner->in_typed_function = false;
    } else if (text_is(name, ".amdhsa_kernel")) {
        Declaration *kernel = unit_declare(&scanner->unit, take_declared_name(&operands));
        kernel->is_function = true;
        kernel->descriptor = skip_block(scanner, ".end_amdhsa_kernel", text_find_outside_comments);
    } else if (text_is(name, ".amdgcn_target") || text_is(name, ".amd_amdgpu_isa")) {
        if (!text_is_empty(scanner->unit.processor) && text_is(name, ".amdgcn_target"))
            finish_unit(scanner);
        set_processor(scanner, operands);
    } else if (directive_opens_block(name)) {
        g_autofree char *closing =
            g_strdup_printf(".end_%.*s", (int)text_length(name) - 1, name.at + 1);
        Text body = skip_block(scanner, closing, text_find);
        if (text_is(name, ".amdgpu_metadata"))
            scanner->unit.metadata = body;
        const char *target = text_find(body, "amdhsa.target:");
        if (target && text_is_empty(scanner->unit.processor))
            set_processor(scanner, (Text){target, body.end});
    } else if (text_is_any_of(name, unexpanded) || text_starts_with(name, ".if")) {
        leave_to_assembler(scanner);
    } else if (directive_data_size(name) || text_is_any_of(name, unsized_data) ||
               text_starts_with(name, ".dc") ||
               (text_is(name, ".fill") && fills_with_instruction(operands))) {
        scanner->listing->has_data |= scanner->in_code;
        add_statement(scanner, name.at);
    } else if (text_is_any_of(name, fillers)) {
        add_filler(scanner, name.at);
    } else if (text_is(name, WAVE64_DIRECTIVE)) {
        scanner->unit.is_wave64 = text_is(text_take_name(&operands), "0");
    } else if (text_is(name, ".end")) {
        scanner->rest.at = scanner->rest.end;
    }
}

/* The assembler takes these lines as comments, but the preprocessor and the bundler do not. */
static void scan_hash_line(Scanner *scanner, Text line) {
    Text rest = {line.at + 1, line.end};
    Text word = text_take_name(&rest);
    if (source_needs_preprocessor(line)) {
        leave_to_assembler(scanner);
    } else if (text_is(word, "__CLANG_OFFLOAD_BUNDLE____START__")) {
        finish_unit(scanner);
        enter_section(scanner, true);
        if (!names_amdgpu(rest))
            skip_block(scanner, "__CLANG_OFFLOAD_BUNDLE____END__", text_find);
    }
}

/* Nothing, or an address and a space. */
static bool may_precede_listed_label(Text text) {
    uint64_t address;
    return text_is_empty(text) ||
           (text_take_hexadecimal(&text, &address) >= 8 && text_is(text, " "));
}

/* It starts with a file's name, which may look like anything. Most lines are told by their end. */
static bool is_amdgpu_heading(Text line) {
    static const char ending[] = DISASSEMBLY_HEADING;
    line.end -= !text_is_empty(line) && line.end[-1] == '\r';
    return text_length(line) >= strlen(ending) && line.end[-1] == 'u' &&
           !memcmp(line.end - strlen(ending), ending, strlen(ending));
}

static void start_listed_file(Scanner *scanner) {
    finish_unit(scanner);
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
        unit_declare(&scanner->unit, name);
    } else if (text_starts_with(line, "Disassembly of section ")) {
        bool is_data = false;
        for (unsigned i = 0; i < G_N_ELEMENTS(data_sections) && !text_find(line, ".text"); i++)
            is_data |= text_find(line, data_sections[i]) != NULL;
        enter_section(scanner, !is_data);
    } else if (text_find(line, ":\tfile format ") ||
               (text_find(line, " file format elf64-amdgpu") && !strchr("/#", *line.at))) {
        start_listed_file(scanner);
        scanner->listing->is_amdgpu |= text_find(line, "format elf64-amdgpu") != NULL;
    } else {
        return false;
    }
    scanner->listing->is_disassembly = true;
    return true;
}

/* A block comment can make one statement of several lines. */
static Text extend_line(Scanner *scanner, Text line, uint32_t *extra_lines) {
    if (scanner->next_star < line.at &&
        !(scanner->next_star = memchr(line.at, '*', scanner->rest.end - line.at)))
        scanner->next_star = scanner->rest.end;
    if (scanner->next_star >= line.end)
        return line;
    for (const char *open, *from = line.at;
         (open = text_find_block_comment((Text){from, line.end}));) {
        const char *close = text_find((Text){open + 2, scanner->rest.end}, "*/");
        if (!close) {
            stop_reading(scanner, "a comment is never closed");
            return (Text){line.at, line.at};
        }
        if (close >= line.end) {
            *extra_lines += text_count_newlines((Text){line.end, close});
            scanner->rest.at = close;
            line.end = text_take_line(&scanner->rest).end;
        }
        from = close + 2;
    }
    return line;
}

static void refuse_past_limits(Scanner *scanner, Text statement) {
    int depth = 0;
    if (text_length(statement) > MOST_LINE_MIB << 20)
        refuse(scanner, PAST_LINE);
    for (const char *at = statement.at; at < statement.end && depth <= MOST_NESTING; at++)
        depth += (*at == '(') - (*at == ')');
    if (depth > MOST_NESTING)
        refuse(scanner, "parentheses " PAST_NESTING);
}

/* A disassembly prints every symbol alike. One that is an instruction's only operand is a label. */
static void scan_instruction(Scanner *scanner, const char *start, Text operands) {
    add_statement(scanner, start);
    if (G_UNLIKELY(!scanner->in_code) && !scanner->stray_line &&
        is_gpu_mnemonic(text_take_name(&(Text){start, operands.end})))
        scanner->stray_line = scanner->line;
    if (G_UNLIKELY(operands.end - start > MOST_NESTING) && scanner->in_code)
        refuse_past_limits(scanner, text_statement((Text){start, operands.end}));
    if (!scanner->listing->is_disassembly)
        return;
    Text name = text_take_name(&operands);
    text_skip_blanks(&operands);
    if (!text_is_empty(name) && !g_ascii_isdigit(*name.at) &&
        (text_is_empty(operands) || *operands.at == '/'))
        unit_declare(&scanner->unit, name)->is_branch_target = true;
}

/* With directives filtered out, only its name or the compiler's "; @name" shows a function. */
static void scan_label(Scanner *scanner, Text name, Text rest) {
    add_label(scanner, name);
    if (text_starts_with(name, "_Z") ||
        (text_take(&rest, ';') && text_take(&rest, '@') && !text_starts_with(name, ".")))
        unit_declare(&scanner->unit, name);
}

static bool scan_printed_label(Scanner *scanner, Text line) {
    bool may_be_one = g_ascii_isxdigit(*line.at) || memchr(line.at, '(', text_length(line));
    Text name = may_be_one ? source_printed_label(line) : (Text){0};
    if (text_is_empty(name))
        return false;
    add_label(scanner, name);
    scanner->listing->is_disassembly |= name.at > line.at; /* after an address */
    unit_declare(&scanner->unit, name)->is_function |= name.at == line.at;
    return true;
}

static void scan_line(Scanner *scanner, Text line) {
    if (!text_is_empty(line) && !g_ascii_isspace(*line.at) && *line.at != ';' &&
        (scan_disassembly_line(scanner, line) ||
         (memchr(line.at, '$', text_length(line)) && is_shell_prompt(line)) ||
         scan_printed_label(scanner, line)))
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
            scan_label(scanner, name, line);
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

Listing *listing_of_bytes(GBytes *bytes, GArray *input_lines) {
    Listing *listing = g_new0(Listing, 1);
    listing->bytes = g_bytes_ref(bytes);
    listing->text = text_of_file(bytes);
    listing->input_lines = input_lines;
    listing->statements = g_array_new(FALSE, FALSE, sizeof(Statement));
    listing->labels = g_array_new(FALSE, FALSE, sizeof(Label));
    listing->functions = g_array_new(FALSE, FALSE, sizeof(ListedFunction));
    listing->symbols = symbols_new();
    g_autoptr(GHashTable) declared = g_hash_table_new_full(text_hash, text_equal, g_free, NULL);
    Scanner scanner = {
        listing,   {.declared = declared}, .rest = listing->text, .next_star = listing->text.at,
        .line = 1, .in_code = true};

    if (text_length(listing->text) > UINT32_MAX)
        stop_reading(&scanner, "assembly text is limited to 4 GiB");
    while (!text_is_empty(scanner.rest)) {
        uint32_t extra_lines = 0;
        Text line = text_take_line(&scanner.rest);
        if (G_UNLIKELY(is_amdgpu_heading(line))) {
            start_listed_file(&scanner);
            listing->is_amdgpu = true;
        } else {
            scan_line(&scanner, extend_line(&scanner, line, &extra_lines));
        }
        scanner.line += 1 + extra_lines;
    }
    finish_unit(&scanner);
    /* A disassembler may be asked to print data as instructions. */
    if ((scanner.line = scanner.stray_line) &&
        !(listing->is_disassembly && listing->functions->len))
        refuse(&scanner, STRAY_INSTRUCTION);
    if (scanner.in_typed_function && listing->functions->len)
        g_array_index(listing->functions, ListedFunction, listing->functions->len - 1)
            .ends_with_file = true;
    if (listing->refusal)
        g_array_set_size(listing->functions, 0);
    return listing;
}

Listing *listing_read(const char *text, size_t size) {
    g_autoptr(GBytes) bytes = g_bytes_new_static(text, size);
    return listing_of_bytes(bytes, NULL);
}

void listing_free(Listing *listing) {
    g_array_unref(listing->statements);
    g_array_unref(listing->labels);
    g_array_unref(listing->functions);
    symbols_free(listing->symbols);
    g_bytes_unref(listing->bytes);
    g_clear_pointer(&listing->input_lines, g_array_unref);
    g_free(listing->refusal);
    g_free(listing);
}

bool descriptor_setting(Text descriptor, const char *directive, int64_t *value) {
    Text setting = {descriptor.at ? text_find_outside_comments(descriptor, directive) : NULL,
                    descriptor.end};
    return setting.at && !text_is_empty(text_take_name(&setting)) &&
           text_take_integer(&setting, value);
}

bool listing_is_wave64(const ListedFunction *function, const Processor *processor) {
    int64_t wave32 = !function->is_wave64;
    descriptor_setting(function->descriptor, WAVE64_DIRECTIVE, &wave32);
    return encoding_uses_wave64(processor->encoding, !wave32);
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
