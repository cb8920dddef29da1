/* Prints what differs between two editions or two targets. */
#ifndef FENCELINE_REPORT_CHANGES_H
#define FENCELINE_REPORT_CHANGES_H

#include "target/changes.h"

#include <stdio.h>

void changes_write_text(const Changes *changes, FILE *out);
void changes_write_json(const Changes *changes, FILE *out);

#endif
