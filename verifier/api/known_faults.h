/* Recognises the faults of compiler-faults.csv among the findings on a program. */
#ifndef FENCELINE_API_KNOWN_FAULTS_H
#define FENCELINE_API_KNOWN_FAULTS_H

#include "target/finding.h"
#include "target/toolchain.h"

/* The first that describes the finding, or NULL. `release` is that of the LLVM that made the code,
 * or 0 for any. */
const KnownFault *known_fault_of(const Finding *finding, unsigned release);

#endif
