/* The probes of the sequences suite in source languages. Each has a SourceCell as its subject. */
#ifndef FENCELINE_CONFORM_PROBE_SOURCE_H
#define FENCELINE_CONFORM_PROBE_SOURCE_H

#include "conform/probe.h"
#include "target/atomics.h"

static inline const AtomicCall *call_of(const Probe *probe) {
    return &atomic_calls[((const SourceCell *)probe->subject)->call];
}

GString *probes_as_source(const Target *target, const Probe *probes, size_t count);

/* The probe's call, on p, value and result. */
void append_source_statement(GString *text, const Probe *probe);

/* A comma, and the type of a parameter that points into the space. */
void append_source_pointer(GString *text, const Target *target, unsigned space, const char *type);

#endif
