/* From paths to the code objects and the text that they hold. */
#ifndef FENCELINE_CONTAINER_INPUT_H
#define FENCELINE_CONTAINER_INPUT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum InputKind {
    INPUT_CODE_OBJECT,  /* for code_object_open */
    INPUT_TEXT,         /* any text: whether it is assembly is for its reader to say */
    INPUT_COMPRESSED,   /* for input_expand */
    INPUT_NOT_COMPILED, /* GPU code that is still bitcode or SPIR-V, and so cannot be checked */
    INPUT_NO_GPU_CODE,  /* a whole file or directory: to be refused if `named`, else passed over */
    INPUT_REFUSED       /* damaged, unreadable or past a limit */
} InputKind;

/* Never changed once a visitor has seen it, so threads may share it. */
typedef struct Input {
    InputKind kind;
    bool named;          /* given by the user, not found in a directory or an archive */
    bool unpacked;       /* `offset` counts in decompressed data, not in the file */
    unsigned depth;      /* how many containers lie around it */
    unsigned first_line; /* of text: more than 1 in a bundle of assembly */
    uint64_t offset;     /* of `bytes` */
    char *file;          /* the path, or "<stdin>" */
    char *name;          /* such as "lib.a(a.o)[hipv4-amdgcn-amd-amdhsa--gfx942]" */
    char *entry;         /* the id of the bundle entry that it is, or NULL */
    char *problem;       /* of the last three kinds: the cause, after the offset if there is one */
    GBytes *bytes;
} Input;

/* The input is lent. Take a reference to keep it, and its bytes, past the call. */
typedef void InputVisitor(Input *input, void *context);

/* Visits all that the paths hold, in a fixed order and each file once. "-" is standard input. */
void input_walk(const char *const *paths, size_t count, InputVisitor *visit, void *context);

/* Decompresses an INPUT_COMPRESSED, on any thread, and visits what it holds: no such input. */
void input_expand(const Input *compressed, InputVisitor *visit, void *context);

Input *input_of_text(const char *name, GBytes *bytes);
Input *input_ref(Input *input);
void input_unref(Input *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Input, input_unref)

#endif
