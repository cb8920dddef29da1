/* An assembly file or a disassembly, cut into functions. Their instructions are parsed later. */
#ifndef FENCELINE_INPUT_LISTING_H
#define FENCELINE_INPUT_LISTING_H

#include "input/assembly_values.h"
#include "target/catalog.h"

/* It follows a file's name. */
#define DISASSEMBLY_HEADING ":\tfile format elf64-amdgpu"
#define STRAY_INSTRUCTION "an instruction stands outside any executable section"
#define WAVE64_DIRECTIVE ".amdhsa_wavefront_size32"

/* An instruction, or data where an instruction could be. */
typedef struct Statement {
    uint32_t offset, line;
} Statement;

typedef struct Label {
    Text name;
    uint32_t statement; /* the one that follows it */
} Label;

typedef struct ListedFunction {
    Text name;       /* empty for code before any label */
    Text processor;  /* empty when the file does not say */
    Text descriptor; /* the body of its kernel descriptor; empty when it has none */
    Text metadata;   /* of all the kernels of its translation unit; may be empty */
    uint32_t first_statement, statement_count;
    uint32_t first_label, label_count;
    bool may_continue;   /* the function before it, since it has no .type and no descriptor */
    bool ends_with_file; /* it has a .type directive, and no .size closes it */
    bool is_wave64;      /* though it has no descriptor to say so */
} ListedFunction;

typedef struct Listing {
    GBytes *bytes;
    Text text;
    GArray *input_lines;  /* of a transcript: for each of its lines, that of the input; else NULL */
    bool has_data;        /* among its instructions */
    bool needs_assembler; /* and so it is refused */
    bool is_disassembly;
    bool is_amdgpu; /* it says so itself */

    GArray *statements, *labels, *functions;
    Symbols *symbols;
    char *refusal; /* why it cannot be read, or NULL */
    uint32_t refusal_line;
} Listing;

/* The text must outlive the listing. A refused listing has no functions. */
Listing *listing_read(const char *text, size_t size);
/* The same, keeping the bytes. Takes `input_lines`, which may be NULL. */
Listing *listing_of_bytes(GBytes *bytes, GArray *input_lines);
void listing_free(Listing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listing, listing_free)

static inline const ListedFunction *listing_function(const Listing *listing, unsigned index) {
    return &g_array_index(listing->functions, ListedFunction, index);
}

static inline const Label *listing_labels(const Listing *listing, const ListedFunction *function) {
    return function->label_count ? &g_array_index(listing->labels, Label, function->first_label)
                                 : NULL;
}

static inline uint32_t listing_input_line(const Listing *listing, uint32_t line) {
    const GArray *lines = listing->input_lines;
    return lines ? g_array_index(lines, uint32_t, MIN(line, lines->len) - 1) : line;
}

/* From where a statement starts to the end of the text. */
static inline Text listing_text_from(const Listing *listing, uint32_t statement) {
    return (Text){listing->text.at +
                      g_array_index(listing->statements, Statement, statement).offset,
                  listing->text.end};
}

/* Whether a bundle's entry is for this architecture, which LLVM 23 also spells amdgpu. */
static inline bool names_amdgpu(Text entry) {
    return text_find(entry, "amdgcn") || text_find(entry, "amdgpu");
}

/* The name in a target id such as "amdgcn-amd-amdhsa--gfx90a:xnack-"; empty if there is none. */
Text processor_in_target(Text target);

bool listing_is_wave64(const ListedFunction *function, const Processor *processor);

/* Leaves `value` alone where the descriptor lacks the directive, or gives it no plain number. */
bool descriptor_setting(Text descriptor, const char *directive, int64_t *value);

/* The mode that a function's kernel descriptor selects, or NULL when there is no descriptor. */
const Mode *listing_mode(const ListedFunction *function, const Family *family);

/* listing_units.c cuts one translation unit of a listing into functions. A declaration may follow
 * its label. */

typedef struct ListedUnit {
    Text processor, metadata;
    bool is_wave64;
    GHashTable *declared; /* of Declaration */
    uint32_t first_statement, first_label;
} ListedUnit;

/* Its name starts a function, unless the code before runs into it. */
typedef struct Declaration {
    Text name;
    Text descriptor;       /* of a kernel */
    bool is_function;      /* whatever comes before */
    bool is_branch_target; /* so it starts none, however else it is declared */
} Declaration;

Declaration *unit_declare(ListedUnit *unit, Text name);

/* Adds the functions scanned since the last call to the listing, and starts a new unit. */
void unit_finish(ListedUnit *unit, Listing *listing);

#endif
