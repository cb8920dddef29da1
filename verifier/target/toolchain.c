#include "target/toolchain.h"

#include "base/lookup.h"

const Architecture *architecture_named(const char *name) {
    return row_named(NAMES(architectures, architectures_count), name);
}

const Language *language_named(const char *name) {
    return row_named(NAMES(languages, languages_count), name);
}

const Architecture *amdgpu_architecture(void) {
    const Architecture *architecture = architectures;
    while (!architecture->is_amdgpu) /* the generator makes sure that one is */
        architecture++;
    return architecture;
}

static bool names_suite(const CompilerInput *input, const char *suite) {
    g_auto(GStrv) only = input->suites ? g_strsplit(input->suites, " ", -1) : NULL;
    return !only || g_strv_contains((const char *const *)only, suite);
}

const CompilerInput *compiler_input(const CompilerKind *kind, const Language *language,
                                    const Architecture *architecture, const char *suite) {
    for (unsigned i = 0; i < compiler_inputs_count; i++) {
        const CompilerInput *input = &compiler_inputs[i];
        if (input->kind == kind && input->language == language &&
            input->architectures & architecture_bit(architecture) && names_suite(input, suite))
            return input;
    }
    return NULL;
}

const CompilerStep *compiler_next_step(const CompilerKind *kind, const char *product,
                                       const CompilerStep *step) {
    for (step = step ? step + 1 : compiler_steps; step < compiler_steps + compiler_steps_count;
         step++)
        if (step->kind == kind && g_str_equal(step->product, product))
            return step;
    return NULL;
}
