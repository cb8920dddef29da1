/* The frame of probes in the languages of the C family. */
#ifndef FENCELINE_CONFORM_SOURCE_H
#define FENCELINE_CONFORM_SOURCE_H

#include "conform/probe.h"

/* Appends one probe. It starts on a line that bears the symbol as its file name, so that the
 * compiler's messages name the probe. */
typedef void SourceWriter(GString *text, const Target *target, const Probe *probe,
                          const char *symbol);

/* Appends a whole file to `text`, which may hold lines that must come first. The file also has an
 * empty function, which is a kernel where that can show the execution mode. */
GString *source_file(GString *text, const Target *target, const Probe *probes, size_t count,
                     SourceWriter *write);

/* Appends what comes before the return type of a function that the device compiler is to emit. */
void source_start_function(GString *text, const Language *language);

/* A new string. `values` is NULL, or pairs of a placeholder and its text or NULL, up to a NULL. */
char *source_fill(const char *text, const char *const *values);

#endif
