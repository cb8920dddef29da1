/* Writes a shape of barrier-shapes.csv in LLVM IR, OpenCL C or MLIR.
 *
 * Pointers, values and conditions come out of inline assembly. So no access turns scalar, no loop
 * is unrolled, and no argument load is outstanding whose wait could hide a missing one. */
#include "conformance/barriers/parts.h"
#include "conformance/probe_ir.h"

/* The pieces of a language. {n} numbers a statement, and {space} and {number} name its memory. */
typedef struct Wording {
    const char *opening, *closing, *kernel, *function, *finish;
    const char *pointers, *value, *write, *read, *use;
    const char *condition, *branch, *join, *loop, *repeat;
    const char *fence, *tag, *release, *acquire;
} Wording;

/* Pointers are typed, which old releases need and new ones still read. */
static const Wording LLVM_IR = {
    .kernel = "define amdgpu_kernel void @{symbol}() convergent nounwind {",
    .function = "define void @{symbol}() convergent nounwind {",
    .finish = "ret void | }",
    .pointers = "%to_{space} = call i32 addrspace({number})* asm sideeffect \"\", \"=v\"() | "
                "%from_{space} = call i32 addrspace({number})* asm sideeffect \"\", \"=v\"()",
    .value = "%value{n} = call i32 asm sideeffect \"\", \"=v\"()",
    .write = "store i32 %value{n}, i32 addrspace({number})* %to_{space}",
    .read = "%{space}{n} = load i32, i32 addrspace({number})* %from_{space}",
    .use = "call void asm sideeffect \"\", \"v\"(i32 %{space}{n})",
    .condition = "%flag{n} = call i32 asm sideeffect \"\", \"=s\"() | "
                 "%taken{n} = icmp eq i32 %flag{n}, 0",
    .branch = "br i1 %taken{n}, label %body{n}, label %after{n} | body{n}:",
    .join = "br label %after{n} | after{n}:",
    .loop = "br label %body{n} | body{n}:",
    .repeat = "br i1 %taken{n}, label %body{n}, label %after{n} | after{n}:",
    .fence = "fence syncscope(\"{scope}\") {ordering}{tag}",
    .tag = ", !mmra !{!{!\"amdgpu-as\", !\"{name}\"}, !{!\"amdgpu-synchronize-as\", !\"{name}\"}}",
    .release = "release",
    .acquire = "acquire"};

static const Wording OPENCL = {
    .kernel = "__kernel void {symbol}(void) {",
    .function = "void {symbol}(void) {",
    .finish = "}",
    .pointers = "__{space} int *to_{space}, *from_{space}; | "
                "__asm volatile(\"\" : \"=v\"(to_{space}), \"=v\"(from_{space}));",
    .value = "int value{n}; | __asm volatile(\"\" : \"=v\"(value{n}));",
    .write = "*to_{space} = value{n};",
    .read = "int {space}{n} = *from_{space};",
    .use = "__asm volatile(\"\" : : \"v\"({space}{n}));",
    .condition = "int flag{n}; | __asm volatile(\"\" : \"=s\"(flag{n}));",
    .branch = "if (!flag{n}) {",
    .join = "}",
    .loop = "for (;;) {",
    .repeat = "if (flag{n}) break; | }",
    .fence = "__builtin_amdgcn_fence({ordering}, \"{scope}\"{tag});",
    .tag = ", \"{name}\"",
    .release = "__ATOMIC_RELEASE",
    .acquire = "__ATOMIC_ACQUIRE"};

#define MLIR_ASM "llvm.inline_asm has_side_effects \"\", "

static const Wording MLIR = {
    .opening = "gpu.module @probes [#rocdl.target<O = {level}, chip = \"{processor}\", "
               "features = \"{feature}\">] {",
    .closing = "}",
    .kernel = "gpu.func @{symbol}() kernel {",
    .function = "gpu.func @{symbol}() {",
    .finish = "gpu.return | }",
    .pointers = "%to_{space} = " MLIR_ASM "\"=v\" : () -> !llvm.ptr<{number}> | "
                "%from_{space} = " MLIR_ASM "\"=v\" : () -> !llvm.ptr<{number}>",
    .value = "%value{n} = " MLIR_ASM "\"=v\" : () -> i32",
    .write = "llvm.store %value{n}, %to_{space} : i32, !llvm.ptr<{number}>",
    .read = "%{space}{n} = llvm.load %from_{space} : !llvm.ptr<{number}> -> i32",
    .use = MLIR_ASM "\"v\" %{space}{n} : (i32) -> ()",
    .condition = "%flag{n} = " MLIR_ASM "\"=s\" : () -> i32 | "
                 "%zero{n} = llvm.mlir.constant(0 : i32) : i32 | "
                 "%taken{n} = llvm.icmp \"eq\" %flag{n}, %zero{n} : i32",
    .branch = "llvm.cond_br %taken{n}, ^body{n}, ^after{n} | ^body{n}:",
    .join = "llvm.br ^after{n} | ^after{n}:",
    .loop = "llvm.br ^body{n} | ^body{n}:",
    .repeat = "llvm.cond_br %taken{n}, ^body{n}, ^after{n} | ^after{n}:",
    .fence = "llvm.fence syncscope(\"{scope}\") {ordering}{tag}",
    .tag = " {llvm.mmra = #llvm.mmra_tag<\"amdgpu-synchronize-as\":\"{name}\">}",
    .release = "release",
    .acquire = "acquire"};

typedef struct Writer {
    GString *source;
    const Wording *dialect;
    const Probe *probe;
    uint32_t spaces; /* bit n: `spaces[n]` is accessed */
    char **program;
    unsigned next; /* word of the program */
} Writer;

bool lowering_accesses(const Profile *profile, const Space *space) {
    for (const Cell *cell = cells; space->fence_tag && cell < cells + cells_count; cell++)
        if (cell->operation == OPERATION_ATOMICRMW && &spaces[cell->space] == space)
            return sequence_of(profile, cell);
    return false;
}

static void append_piece(GString *source, const char *piece, unsigned statement,
                         const Space *space) {
    char n[12], number[4];
    g_snprintf(n, sizeof n, "%u", statement);
    g_snprintf(number, sizeof number, "%u", space->number);
    append_filled(source, piece,
                  (const char *[]){"{n}", n, "{space}", space->name, "{number}", number, NULL});
}

static void append_once(const Writer *writer, const char *piece, unsigned statement) {
    append_piece(writer->source, piece, statement, spaces);
}

static void append_for_spaces(const Writer *writer, GString *source, const char *piece,
                              unsigned statement) {
    for (unsigned i = 0; i < spaces_count; i++)
        if (writer->spaces >> i & 1)
            append_piece(source, piece, statement, &spaces[i]);
}

/* A new string. */
static char *fence_text(const Wording *dialect, const Cell *barrier, const char *ordering) {
    const char *tag = spaces[barrier->space].fence_tag;
    GString *text = g_string_new(NULL);
    if (barrier->ordering != ORDERING_NONE)
        append_filled(text, dialect->fence,
                      (const char *[]){"{scope}", scopes[barrier->scope].syncscope, "{ordering}",
                                       ordering, "{tag}", tag ? dialect->tag : NULL, "{name}", tag,
                                       NULL});
    return g_strchomp(g_string_free(text, FALSE));
}

static void append_barrier(const Writer *writer) {
    const Wording *dialect = writer->dialect;
    const Lowering *lowering = writer->probe->subject;
    g_autofree char *release = fence_text(dialect, writer->probe->cell, dialect->release);
    g_autofree char *acquire = fence_text(dialect, writer->probe->cell, dialect->acquire);
    append_filled(writer->source, lowering->form->text,
                  (const char *[]){"{release}", release, "{acquire}", acquire, NULL});
}

static void append_block(Writer *writer);

static void append_statement(Writer *writer, unsigned statement, GString *uses) {
    const Wording *dialect = writer->dialect;
    const char *word = writer->program[statement];
    if (g_str_equal(word, "write")) {
        append_once(writer, dialect->value, statement);
        append_for_spaces(writer, writer->source, dialect->write, statement);
    } else if (g_str_equal(word, "read")) {
        append_for_spaces(writer, writer->source, dialect->read, statement);
        append_for_spaces(writer, uses, dialect->use, statement);
    } else if (g_str_equal(word, "if")) {
        append_once(writer, dialect->condition, statement);
        append_once(writer, dialect->branch, statement);
        append_block(writer);
        append_once(writer, dialect->join, statement);
    } else if (g_str_equal(word, "loop")) {
        append_once(writer, dialect->loop, statement);
        append_block(writer);
        append_once(writer, dialect->condition, statement);
        append_once(writer, dialect->repeat, statement);
    } else {
        append_barrier(writer);
    }
}

static void append_block(Writer *writer) {
    g_autoptr(GString) uses = g_string_new(NULL);
    while (writer->program[writer->next]) {
        unsigned statement = writer->next++;
        if (g_str_equal(writer->program[statement], "end"))
            break;
        append_statement(writer, statement, uses);
    }
    g_string_append(writer->source, uses->str);
}

static void append_function(Writer writer, const char *symbol, const char *program) {
    const Wording *dialect = writer.dialect;
    g_auto(GStrv) words = g_strsplit(program, " ", -1);
    writer.program = words;
    append_filled(writer.source, writer.probe->is_kernel ? dialect->kernel : dialect->function,
                  (const char *[]){"{symbol}", symbol, NULL});
    append_for_spaces(&writer, writer.source, dialect->pointers, 0);
    append_block(&writer);
    append_filled(writer.source, dialect->finish, NULL);
}

static void append_declarations(GString *source, const Probe *probes, size_t count) {
    g_autoptr(GPtrArray) declared = g_ptr_array_new();
    for (size_t i = 0; i < count; i++) {
        const char *text = ((const Lowering *)probes[i].subject)->form->declarations;
        if (!text || g_ptr_array_find_with_equal_func(declared, text, g_str_equal, NULL))
            continue;
        g_ptr_array_add(declared, (gpointer)text);
        append_filled(source, text, NULL);
    }
}

/* With no probes the module is one kernel that holds the first one's barrier and nothing else. */
GString *lowering_write(const Target *target, const Probe *probes, size_t count) {
    const Wording *dialect = is_llvm_ir(target->language) ? &LLVM_IR
                             : is_mlir(target->language)  ? &MLIR
                                                          : &OPENCL;
    Writer writer = {.source = g_string_new(NULL), .dialect = dialect, .probe = probes};
    const char level[] = {(char)('0' + probes->level), '\0'};
    append_filled(writer.source, dialect->opening,
                  (const char *[]){"{level}", level, "{processor}", target->processor->name,
                                   "{feature}", target->mode->feature, NULL});
    if (!count) {
        Probe kernel = *probes;
        kernel.is_kernel = true;
        append_function((Writer){.source = writer.source, .dialect = dialect, .probe = &kernel},
                        "empty", "barrier");
    }
    for (unsigned i = 0; i < spaces_count; i++)
        writer.spaces |= (uint32_t)lowering_accesses(target->profile, &spaces[i]) << i;
    g_autoptr(GString) symbol = g_string_new(NULL);
    for (; writer.probe < probes + count; writer.probe++) {
        probe_append_symbol(target, writer.probe, g_string_truncate(symbol, 0));
        append_function(writer, symbol->str,
                        ((const Lowering *)writer.probe->subject)->shape->program);
    }
    append_declarations(writer.source, probes, MAX(count, 1));
    append_filled(writer.source, dialect->closing, NULL);
    return writer.source;
}

/* MLIR prints the assembly as one string, with \\ for a backslash and \XX for other bytes. */
void lowering_unwrap(const Target *target, GString *output) {
    static const char OPENING[] = "assembly = \"";
    const char *from = is_mlir(target->language) ? strstr(output->str, OPENING) : NULL;
    if (!from)
        return;
    char *to = output->str;
    for (from += strlen(OPENING); *from && *from != '"';) {
        if (from[0] == '\\' && g_ascii_isxdigit(from[1]) && g_ascii_isxdigit(from[2])) {
            *to++ = (char)(g_ascii_xdigit_value(from[1]) * 16 + g_ascii_xdigit_value(from[2]));
            from += 3;
        } else {
            from += from[0] == '\\' && from[1];
            *to++ = *from++;
        }
    }
    g_string_truncate(output, to - output->str);
}
