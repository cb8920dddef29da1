/* The PTX reader. A predicate becomes a branch over the instruction, where that changes a path. */
#include "input/code_limits.h"
#include "input/virtual/unit.h"

/* A label, or a branch that has yet to find its label. */
typedef struct Link {
    Text name;
    uint32_t record;
} Link;

/* Where the labels and the branches of an open brace start. */
typedef struct Brace {
    unsigned labels, branches;
} Brace;

/* An instruction's name with all its qualifiers, and the record that it makes. */
typedef struct Spelled {
    Text word;
    Kind kind;
    Instruction record;
} Spelled;

typedef struct Reader {
    Unit *unit;
    const Dialect *dialect;
    GHashTable *spelled; /* of Spelled */
    unsigned version;    /* in tenths */
    Text rest;
    LineCounter lines;
    uint32_t first;
    GArray *labels, *branches, *braces;
} Reader;

static void skip_past(Text *text, char character) {
    const char *found = memchr(text->at, character, text_length(*text));
    text->at = found ? found + 1 : text->end;
}

/* Gives the next character after blanks and comments, or 0 at the end. */
static char peek(Text *text) {
    for (text_skip_blanks(text); text_starts_with(*text, "//"); text_skip_blanks(text))
        skip_past(text, '\n');
    return (char)(text_is_empty(*text) ? '\0' : *text->at ? *text->at : ' ');
}

/* A name, a string or one other character. */
static Text take_token(Text *text) {
    if (!peek(text))
        return *text;
    const char *start = text->at;
    text->at += *start == '%';
    if (text->at == start || (!text_is_empty(*text) && character_is(*text->at, CHARACTER_NAME)))
        text_take_name(text);
    text->at += text->at == start;
    return (Text){start, text->at};
}

static void skip_tokens_past(Text *text, char last) {
    while (peek(text) && *take_token(text).at != last)
        continue;
}

static void skip_statement(Text *text) {
    const char *at = text->at;
    while (at < text->end && *at != ';' && *at != '/' && *at != '"')
        at++;
    text->at = at;
    skip_tokens_past(text, ';');
}

bool is_ptx(Text rest) {
    take_prefix(&rest, BYTE_ORDER_MARK);
    return text_is(take_token(&rest), ".version") && !text_is_empty(take_token(&rest)) &&
           text_is(take_token(&rest), ".target");
}

/* Ends the reading. */
static void refuse(Reader *reader, const char *place, Text subject, const char *cause) {
    reader->unit->refusal = g_strdup_printf(":%u: %.*s%s", line_of(&reader->lines, place),
                                            (int)text_length(subject), subject.at, cause);
    reader->rest.at = reader->rest.end;
}

static uint32_t next_record(const Reader *reader) {
    return reader->unit->records->len - reader->first;
}

static void add_record(Reader *reader, const char *place, Instruction record) {
    uint32_t line = line_of(&reader->lines, place);
    record.offset = place - reader->unit->bytes.at;
    g_array_append_val(reader->unit->records, record);
    g_array_append_val(reader->unit->lines, line);
}

static Instruction control(Kind kind, uint32_t target) {
    return (Instruction){.class_id = class_of_kind(kind, 0), .target = target};
}

/* Takes the text up to the next dot. */
static Text take_part(Text *word) {
    Text part = {word->at, word->at};
    while (part.end < word->end && *part.end != '.')
        part.end++;
    word->at = part.end + (part.end < word->end);
    return part;
}

static const Word *word_named(const Dialect *dialect, Text text) {
    for (const Word *next = dialect->words; next->text; next++)
        if (text_is(text, next->text))
            return next;
    return NULL;
}

/* `word` is what follows the mnemonic. A qualifier such as shared::cta counts by its first half,
 * unless a form has the whole of it. */
static Instruction qualify(const Reader *reader, const Opname *mnemonic, Text word) {
    const Dialect *dialect = reader->dialect;
    unsigned values[QUALIFIES_OUTSIDE + 1] = {strength_ordering(mnemonic->bits),
                                              strength_scope(mnemonic->bits), SPACE_GENERIC};
    Phrase phrase = {reader->unit->processor, reader->version, mnemonic, 0, FLAW_NONE};
    unsigned bytes = 0;
    while (!text_is_empty(word)) {
        Text part = take_part(&word);
        const Word *known = word_named(dialect, part);
        const char *colon = memchr(part.at, ':', text_length(part));
        part.end = colon ? colon : part.end;
        known = known ? known : word_named(dialect, part);
        if (!known)
            return control(mnemonic->kind == KIND_OTHER ? KIND_OTHER : KIND_UNKNOWN,
                           NO_INSTRUCTION);
        phrase_add(&phrase, known);
        bytes = known->factor ? MIN(MAX(bytes, 1) * known->factor, UINT8_MAX) : bytes;
        for (const Qualifier *next = dialect->qualifiers; next->word; next++)
            if (text_is(part, next->word))
                values[next->field] =
                    next->field >= QUALIFIES_CACHE ? next - dialect->qualifiers + 1 : next->value;
    }
    Instruction record = {.class_id = class_of_kind(mnemonic->kind, values[QUALIFIES_SPACE]),
                          .bits = STRENGTH(values[QUALIFIES_ORDERING], values[QUALIFIES_SCOPE]),
                          .qualifiers = {.meets = values[QUALIFIES_SCOPE],
                                         .policy = values[QUALIFIES_CACHE],
                                         .bytes = bytes}};
    if (values[QUALIFIES_OUTSIDE] || mnemonic->kind == KIND_OTHER)
        record = (Instruction){.class_id = class_of_kind(KIND_OTHER, 0)};
    if (!values[QUALIFIES_OUTSIDE] || mnemonic->kind != KIND_OTHER)
        phrase_mark(&phrase, &record);
    return record;
}

/* A file spells few instructions, and each of them often. */
static const Spelled *look_up(const Reader *reader, Text word) {
    Spelled *known = g_hash_table_lookup(reader->spelled, &word);
    if (known)
        return known;
    Text qualifiers = word, root = take_part(&qualifiers);
    const Opname *mnemonic = reader->dialect->mnemonics;
    while (mnemonic->word && !text_is(root, mnemonic->word))
        mnemonic++;
    Kind kind = mnemonic->word ? mnemonic->kind : KIND_UNKNOWN;
    bool is_qualified = mnemonic->word && (kind <= KIND_BARRIER || mnemonic->form_count);
    known = g_new(Spelled, 1);
    *known = (Spelled){word, kind,
                       is_qualified ? qualify(reader, mnemonic, qualifiers)
                                    : control(kind, NO_INSTRUCTION)};
    known->record.opcode = dialect_arithmetic(reader->dialect, word.at, text_length(word));
    g_hash_table_add(reader->spelled, known);
    return known;
}

static void add_branch(Reader *reader, const char *place, Kind kind, Text label) {
    g_array_append_vals(reader->branches, &(Link){label, next_record(reader)}, 1);
    add_record(reader, place, control(kind, NO_INSTRUCTION));
}

/* A list of targets becomes a branch to each, which only a jump to the list's label reaches. */
static void read_branch_targets(Reader *reader, const char *start) {
    GArray *labels = reader->labels;
    uint32_t bypass = next_record(reader);
    add_record(reader, start, control(KIND_JUMP, NO_INSTRUCTION));
    if (labels->len && g_array_index(labels, Link, labels->len - 1).record == bypass)
        g_array_index(labels, Link, labels->len - 1).record++;
    for (bool has_more = true; has_more && next_record(reader) <= MOST_INSTRUCTIONS;) {
        Text label = take_token(&reader->rest);
        has_more = peek(&reader->rest) == ',' && text_take(&reader->rest, ',');
        add_branch(reader, start, has_more ? KIND_BRANCH : KIND_JUMP, label);
    }
    unit_record(reader->unit, reader->first + bypass)->target = next_record(reader);
    skip_statement(&reader->rest);
}

/* The last operand: an indexed jump has its index first. */
static Text take_label(Text *text) {
    Text label = take_token(text);
    return peek(text) == ',' && text_take(text, ',') ? take_token(text) : label;
}

/* Extends a token over qualifiers such as shared::cta. */
static Text take_spelling(Text *rest, Text word) {
    while (rest->at < rest->end && (*rest->at == ':' || character_is(*rest->at, CHARACTER_NAME)))
        word.end = ++rest->at;
    return word;
}

static void read_instruction(Reader *reader, const char *start, Text word) {
    Text *rest = &reader->rest;
    const Spelled *spelled = look_up(reader, take_spelling(rest, word));
    Kind kind = spelled->kind;
    bool is_guarded = *start == '@';
    if (kind != KIND_JUMP && is_guarded && kind >= KIND_FENCE && kind != KIND_OTHER)
        add_record(reader, start, control(KIND_BRANCH, next_record(reader) + 2));
    if (kind == KIND_JUMP)
        add_branch(reader, start, is_guarded ? KIND_BRANCH : KIND_JUMP, take_label(rest));
    else
        add_record(reader, start, spelled->record);
    skip_statement(rest);
    if (rest->at - start > MOST_LINE_MIB << 20)
        refuse(reader, start, (Text){start, start}, PAST_LINE);
}

/* A label is seen only within its own braces. */
static void close_brace(Reader *reader) {
    Brace brace = g_array_index(reader->braces, Brace, reader->braces->len - 1);
    g_array_set_size(reader->braces, reader->braces->len - 1);
    if (brace.labels == reader->labels->len)
        return;
    g_autoptr(GHashTable) labels = g_hash_table_new(text_hash, text_equal);
    for (unsigned i = brace.labels; i < reader->labels->len; i++)
        g_hash_table_add(labels, &g_array_index(reader->labels, Link, i));
    for (unsigned i = reader->branches->len; i-- > brace.branches;) {
        const Link *branch = &g_array_index(reader->branches, Link, i);
        const Link *label = g_hash_table_lookup(labels, branch);
        if (!label)
            continue;
        unit_record(reader->unit, reader->first + branch->record)->target = label->record;
        g_array_remove_index_fast(reader->branches, i);
    }
    g_array_set_size(reader->labels, brace.labels);
}

static void read_statement(Reader *reader) {
    Text *rest = &reader->rest;
    Text word = take_token(rest);
    const char *start = word.at;
    if (*start == '{' && reader->braces->len == MOST_NESTING) {
        refuse(reader, start, (Text){start, start}, "braces " PAST_NESTING);
    } else if (*start == '{') {
        g_array_append_vals(reader->braces, &(Brace){reader->labels->len, reader->branches->len},
                            1);
    } else if (*start == '}') {
        close_brace(reader);
    } else if (*start == '.') {
        if (text_is(word, ".loc") || text_is(word, ".file"))
            skip_past(rest, '\n');
        else if (text_is(word, ".branchtargets"))
            read_branch_targets(reader, start);
        else
            skip_statement(rest);
    } else if (*start == '@') {
        text_take(rest, '!');
        take_token(rest);
        read_instruction(reader, start, take_token(rest));
    } else if (!memchr(start, '.', text_length(word)) && text_take(rest, ':')) {
        g_array_append_vals(reader->labels, &(Link){word, next_record(reader)}, 1);
    } else if (*start != ';') {
        rest->at = word.end;
        read_instruction(reader, start, word);
    }
}

/* Takes the header of a function, up to its body or its end, and gives its name. */
static Text read_header(Text *rest) {
    Text name = {rest->at, rest->at};
    for (char next; (next = peek(rest)) && next != '{' && next != ';';) {
        Text token = take_token(rest);
        if (next == '(')
            skip_tokens_past(rest, ')');
        else if (text_is(token, ".pragma"))
            skip_statement(rest);
        else if (next != '.' && next != ')' && text_is_empty(name))
            name = token;
    }
    return name;
}

static void read_function(Reader *reader, bool is_kernel) {
    Unit *unit = reader->unit;
    Text name = read_header(&reader->rest);
    if (peek(&reader->rest) == ';')
        return;
    reader->first = unit->records->len;
    g_array_set_size(reader->branches, 0);
    while (peek(&reader->rest)) {
        read_statement(reader);
        if (!unit->refusal && next_record(reader) > MOST_INSTRUCTIONS)
            refuse(reader, reader->rest.at, name, " " PAST_INSTRUCTIONS);
        if (unit->refusal)
            return;
        if (reader->braces->len)
            continue;
        /* The closing brace returns, and gives a last label something to stand before. */
        add_record(reader, reader->rest.at - 1, control(KIND_RETURN, NO_INSTRUCTION));
        UnitFunction function = {text_copy(name), reader->first, next_record(reader),
                                 .is_kernel = is_kernel};
        g_array_append_val(unit->functions, function);
        return;
    }
    unit->refusal = g_strdup_printf(":%u: the file ends inside %.*s; it may be cut off",
                                    line_of(&reader->lines, reader->rest.end - 1),
                                    (int)text_length(name), name.at);
}

static void append_text(const Code *code, uint32_t index, GString *text) {
    const char *at = (const char *)code->bytes + code->instructions[index].offset;
    const char *end = *at == '}' ? at + 1 : (const char *)code->bytes + code->size;
    for (; at < end && *at != ';'; at++)
        if (!character_is(*at, CHARACTER_BLANK))
            g_string_append_c(text, *at);
        else if (!character_is(at[-1], CHARACTER_BLANK))
            g_string_append_c(text, ' ');
}

/* False unless all of it is an integer. */
static bool read_integer(Text token, uint32_t *number) {
    char digits[24] = "", *end;
    memcpy(digits, token.at, MIN(text_length(token), sizeof digits - 1));
    *number = g_ascii_strtoull(digits, &end, 0);
    return end > digits && !end[*end == 'U'];
}

/* Compilers name the arguments of f as f_param_0, f_param_1 and so on. */
static Term term_of(const Dialect *dialect, Text token, TermUse use) {
    Term term = {TERM_NAME, use, .number = name_number(token.at, text_length(token))};
    Text stem = token;
    uint32_t number;
    while (!text_is_empty(stem) && g_ascii_isdigit(stem.end[-1]))
        stem.end--;
    if (read_integer(token, &number))
        return (Term){TERM_CONSTANT, use, .number = number};
    if (text_ends_with(stem, "_param_") && read_integer((Text){stem.end, token.end}, &number))
        return (Term){TERM_ARGUMENT, use, .number = argument_place(number)};
    if (stem.end == token.end && dialect_arithmetic(dialect, token.at, text_length(token)))
        return (Term){TERM_FIRST_ID, use, .number = 0};
    return term;
}

/* The first operand is taken for the result. That is wrong only for a few instructions that have
 * none, and then makes a register less known than it is. */
static void read_operand_terms(const Code *code, Text rest, bool is_on_truths, GArray *terms) {
    TermUse use = TERM_RESULT;
    unsigned depth = 0, address = 0;
    bool is_negative = false;
    for (char next; (next = peek(&rest)) && next != ';'; is_negative = next == '-') {
        Text token = take_token(&rest);
        depth += (next == '{' || next == '(') - (next == '}' || next == ')');
        if (next == '[' || next == ']' || (next == ',' && !depth))
            use = next == '[' ? TERM_ADDRESS : TERM_INPUT;
        address = next == '[' ? terms->len : address;
        if (next != '%' && !character_is(next, CHARACTER_NAME))
            continue;
        Term term = term_of(code->isa->dialect, token, use);
        if (term.kind == TERM_CONSTANT && (is_negative || is_on_truths))
            term.number = -(is_on_truths ? MIN(term.number, 1) : term.number);
        if (use == TERM_ADDRESS && terms->len > address && term.kind == TERM_CONSTANT)
            g_array_index(terms, Term, address).offset = (int32_t)term.number;
        else
            g_array_append_val(terms, term);
    }
}

/* The branch that was made of a predicate has the offset of the record after it. */
static unsigned read_terms(const Code *code, uint32_t index, GArray *terms) {
    const Instruction *record = &code->instructions[index];
    Text rest = {(const char *)code->bytes + record->offset,
                 (const char *)code->bytes + code->size};
    if (text_take(&rest, '@')) {
        bool is_negated = text_take(&rest, '!');
        Term guard = term_of(code->isa->dialect, take_token(&rest), TERM_GUARD);
        guard.is_negated = is_negated != (record[1].offset == record->offset);
        g_array_append_val(terms, guard);
    }
    Effect effect = class_at(code, index)->effect;
    if (effect <= EFFECT_BARRIER || effect == EFFECT_OTHER) {
        Text word = take_spelling(&rest, take_token(&rest));
        read_operand_terms(code, rest, text_ends_with(word, ".pred"), terms);
    }
    return record->opcode;
}

/* In tenths. The minor number has one digit. */
static unsigned version_in(Text text) {
    unsigned tenths = 0;
    for (; !text_is_empty(text); text.at++)
        tenths = g_ascii_isdigit(*text.at) ? tenths * 10 + (*text.at - '0') : tenths;
    return tenths;
}

/* `is_ptx` has seen the three tokens before the target's name. */
static bool read_target(Reader *reader) {
    take_token(&reader->rest);
    reader->version = version_in(take_token(&reader->rest));
    take_token(&reader->rest);
    g_autofree char *name = text_copy(take_token(&reader->rest));
    const Processor *processor = processor_named(name);
    reader->dialect = dialect_of(processor);
    if (reader->dialect && reader->dialect->format == DIALECT_PTX)
        reader->unit->processor = processor;
    else
        reader->unit->refusal = g_strdup_printf(":%u: unknown processor %.100s",
                                                line_of(&reader->lines, reader->rest.at), name);
    return reader->unit->processor;
}

void ptx_read(Unit *unit) {
    static const CodeReader code_reader = {
        .read_operands = unit_read_operands, .append_text = append_text, .read_terms = read_terms};
    g_autoptr(GArray) labels = g_array_new(FALSE, FALSE, sizeof(Link));
    g_autoptr(GArray) branches = g_array_new(FALSE, FALSE, sizeof(Link));
    g_autoptr(GArray) braces = g_array_new(FALSE, FALSE, sizeof(Brace));
    g_autoptr(GHashTable) spelled = g_hash_table_new_full(text_hash, text_equal, g_free, NULL);
    Reader reader = {.unit = unit,
                     .spelled = spelled,
                     .rest = unit->bytes,
                     .lines = {unit->bytes.at, 1},
                     .labels = labels,
                     .branches = branches,
                     .braces = braces};
    unit->reader = &code_reader;
    unit->lines = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    take_prefix(&reader.rest, BYTE_ORDER_MARK);
    if (!read_target(&reader))
        return;
    while (peek(&reader.rest)) {
        Text token = take_token(&reader.rest);
        if (text_is(token, ".entry") || text_is(token, ".func"))
            read_function(&reader, text_is(token, ".entry"));
    }
}
