/* Takes the place of the reader of IR in a build that found none of LLVM's headers. */
#include "ir/program.h"

Program *program_read(const char *name, GBytes *bytes, Reading reading, char **problem) {
    (void)bytes;
    (void)reading;
    *problem = g_strdup_printf(
        "%s: this fenceline reads no IR: it was built without the headers of LLVM 20 to 23", name);
    return NULL;
}

/* No program is ever made. */
void program_free(Program *program) {
    (void)program;
}

void program_suit_compiler(const char *command, const char *version) {
    (void)command, (void)version;
}
