/* Writing probes: in the languages of the C family, and in LLVM IR. */
#ifndef FENCELINE_CONFORM_SOURCE_H
#define FENCELINE_CONFORM_SOURCE_H

#include "conform/probe.h"

typedef void SourceWriter(GString *text, const Target *target, const Probe *probe,
                          const char *symbol);

/* In the C family each starts on a line that bears its symbol as the file's name, so that the
 * compiler's messages name the probe. */
GString *append_probes(GString *text, const Target *target, const Probe *probes, size_t count,
                       SourceWriter *write);

/* Appends a whole file to `text`, which may hold lines that must come first. The file also has an
 * empty function, which is a kernel where that can show the execution mode. */
GString *source_file(GString *text, const Target *target, const Probe *probes, size_t count,
                     SourceWriter *write);

/* Appends a line that a probe needs, such as an #include, unless it is NULL or there already. */
void source_require(GString *text, const char *line);

/* For "%s%s": words that may be NULL or empty, and a space after any. */
#define SPACED(words) (words) ? (words) : "", (words) && *(words) ? " " : ""

/* A new string. `values` is NULL, or pairs of a placeholder and its text or NULL, up to a NULL. */
char *source_fill(const char *text, const char *const *values);

/* probe_source.c: the sequences suite in source languages. Each probe has a SourceCell as its
 * subject. */

static inline const AtomicCall *call_of(const Probe *probe) {
    return &atomic_calls[((const SourceCell *)probe->subject)->call];
}

GString *probes_as_source(const Target *target, const Probe *probes, size_t count);

/* The probe's call, on p, value and result. */
void append_source_statement(GString *text, const Probe *probe);

/* Up to the parameters value and p, the second of which a fence or a barrier lacks. */
void append_source_heading(GString *text, const Target *target, const Probe *probe,
                           const char *symbol);

/* A comma, and the type of a parameter that points into the space. */
void append_source_pointer(GString *text, const Target *target, unsigned space, const char *type);

/* probe_ir.c: the same as LLVM IR. */

#define LLVM_IR "llvm-ir"

static inline bool is_llvm_ir(const Language *language) {
    return g_str_equal(language->name, LLVM_IR);
}

/* On %p and %value, into %result. `pointer` is the type of %p, and `syncscope` may be NULL. */
void append_ir_operation(GString *ir, const Cell *cell, const char *pointer, const char *syncscope);

/* With no probes, the module holds one empty kernel. */
GString *probes_as_ir(const Target *target, const Probe *probes, size_t count);

/* availability.c: the copies, marks and wait of a probe that has no cell, as IR. */
void append_marks(GString *ir, const Target *target, const Probe *probe);

#endif
