/* Writes the text of release 23's IR as earlier releases read it. */
#ifndef FENCELINE_IR_RESPELL_H
#define FENCELINE_IR_RESPELL_H

#include <glib.h>

/* Every line keeps its number and every constant its value. What has no older spelling stays, for
 * the parser to refuse. */
GString *respell_for_older(const char *text, size_t size);

#endif
