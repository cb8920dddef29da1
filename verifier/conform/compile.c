#include "conform/conform.h"

#include "base/printable.h"
#include "conform/source.h"
#include "conform/suite.h"
#include "target/dialect.h"

/* The products of compiler-steps.csv. */
#define PRODUCT_PROGRAM_IR "program-ir"
#define PRODUCT_PROGRAM_ASSEMBLY "program-assembly"

enum { USUAL_LEVEL = 2 };

/* It has no probes, and only selects rows of compiler-inputs.csv. */
static const Suite PROGRAMS = {.name = "programs"};

/* Of two languages with one extension, the one that is named after it. */
static const Language *language_of(const char *path) {
    const char *dot = strrchr(path, '.');
    if (!dot || is_named_like_ir(path))
        return dot ? language_named(LLVM_IR) : NULL;
    const Language *found = language_named(g_ascii_strcasecmp(dot, ".cpp") ? dot + 1 : "c++");
    for (unsigned i = 0; !found && i < languages_count; i++)
        found = g_ascii_strcasecmp(languages[i].extension, dot + 1) ? NULL : &languages[i];
    return found;
}

static GBytes *run(const Compilation *compilation, const Language *language, const char *product,
                   const char *path, char *const *flags, const GString *input, char **problem) {
    Compiler compiler = *compilation->compiler;
    Target target = {compilation->processor, compilation->mode,
                     .architecture = processor_architecture(compilation->processor),
                     .language = language, .suite = &PROGRAMS};
    Probe probe = {.product = product, .level = USUAL_LEVEL};
    g_autofree char *source = g_strconcat(*path == '-' ? "./" : "", path, NULL);
    compiler.source = source;
    compiler.flags = flags;
    g_clear_pointer(problem, g_free);
    if (!compiler_input(compiler.kind, language, target.architecture, PROGRAMS.name) ||
        !compiler_next_step(compiler.kind, product, NULL))
        return fail_with(problem, "%s: check cannot make %s compile %s", path, compiler.kind->name,
                         language->title);
    g_auto(Process) process =
        compiler_run(&compiler, &target, &probe, input, compilation->time_limit);
    if (process_succeeded(&process))
        return g_bytes_new(process.output->str, process.output->len);
    g_autofree char *ending = process_describe_ending(&process),
                    *error = process_first_error(&process);
    return fail_with(problem, "%s: %s %s for %s: %.400s", path, compiler.words[0], ending,
                     compilation->processor->name, error);
}

/* The flags that still mean something once the source is IR. */
static GStrv back_end_flags(char *const *flags) {
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char *const *flag = flags; *flag; flag++) {
        bool has_value = flag[1] && (g_str_equal(*flag, "-mllvm") || g_str_equal(*flag, "-Xclang"));
        if (has_value || g_str_has_prefix(*flag, "-O") || g_str_has_prefix(*flag, "-m"))
            g_strv_builder_add(kept, *flag);
        if (has_value)
            g_strv_builder_add(kept, *++flag);
    }
    return g_strv_builder_end(kept);
}

static GBytes *get_ir(const Compilation *compilation, const Language *language, const char *path,
                      char **problem) {
    g_autoptr(GBytes) bytes = program_load(path, problem);
    if (!bytes || language == language_named(LLVM_IR))
        return g_steal_pointer(&bytes);
    return run(compilation, language, PRODUCT_PROGRAM_IR, path, compilation->flags, NULL, problem);
}

Program *compile_program(const Compilation *compilation, const char *path, GBytes **assembly,
                         char **problem) {
    const Language *language = compilation->language ? compilation->language : language_of(path);
    if (!language)
        return fail_with(problem, "%s: its extension names no language; give --language", path);
    g_autoptr(GBytes) ir = get_ir(compilation, language, path, problem);
    Reading reading = {dialect_of(compilation->processor), compilation->processor, .tags = true,
                       .is_source = language == language_named(LLVM_IR)};
    g_autoptr(Program) program = ir ? program_read(path, ir, reading, problem) : NULL;
    if (!program || program->unfit)
        return program ? fail_with(problem, "%s", program->unfit) : NULL;
    if (program->dialect != reading.dialect)
        return fail_with(problem, "%s: the IR is for %s, not for %s", path, program->triple,
                         compilation->processor->name);
    Compiler back_end = *compilation->compiler;
    Compilation lowering = *compilation;
    back_end.triple = *program->triple ? program->triple : NULL;
    lowering.compiler = &back_end;
    g_auto(GStrv) kept = back_end_flags(compilation->flags);
    char *const *flags = language == language_named(LLVM_IR) ? compilation->flags : kept;
    *assembly = run(&lowering, language_named(LLVM_IR), PRODUCT_PROGRAM_ASSEMBLY, path, flags,
                    program->tagged, problem);
    if (*assembly)
        return g_steal_pointer(&program);
    /* An older compiler cannot read what our LLVM prints, so it gets the IR as it was. */
    g_autoptr(GString) untagged =
        g_string_new_len(g_bytes_get_data(ir, NULL), (gssize)g_bytes_get_size(ir));
    *assembly = run(&lowering, language_named(LLVM_IR), PRODUCT_PROGRAM_ASSEMBLY, path, flags,
                    untagged, problem);
    reading.tags = false;
    return *assembly ? program_read(path, ir, reading, problem) : NULL;
}
