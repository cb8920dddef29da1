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
    INPUT_UNREADABLE,   /* GPU code that is NVIDIA's machine code, or was moved to another file */
    INPUT_NO_GPU_CODE,  /* a whole file or directory: to be refused if `named`, else passed over */
    INPUT_REFUSED,      /* damaged, unreadable or past a limit */
    INPUT_REPEATED      /* a second way to a file or directory that has a visit of its own */
} InputKind;

typedef enum Platform { PLATFORM_NONE, PLATFORM_AMD, PLATFORM_NVIDIA, PLATFORM_SPIRV } Platform;

typedef enum Method { METHOD_ZLIB, METHOD_ZSTD, METHOD_LZ4 } Method;

typedef struct Packing {
    Method method;
    size_t header;          /* the bytes before the compressed data */
    uint64_t unpacked_size; /* as the container states it */
    uint64_t hash;          /* the start of the data's MD5 digest, or 0 */
} Packing;

/* Never changed once a visitor has seen it, so threads may share it. */
typedef struct Input {
    InputKind kind;
    bool named;          /* given by the user, not found in a directory or an archive */
    bool unpacked;       /* `offset` counts in decompressed data, not in the file */
    bool expanded;       /* it lies in what an INPUT_COMPRESSED held */
    unsigned depth;      /* how many containers lie around it */
    unsigned first_line; /* of text: more than 1 in a bundle of assembly */
    uint64_t offset;     /* of `bytes` */
    const char *operand; /* the one of input_walk's paths that led to it, or NULL */
    char *file;          /* the path, or "<stdin>" */
    char *member;        /* the innermost file, such as "lib.a(a.o)" */
    char *name;          /* such as "lib.a(a.o)[hipv4-amdgcn-amd-amdhsa--gfx942]" */
    char *entry;         /* the id of the bundle entry that it is, or NULL */
    char *problem;       /* why it is not read, after the offset if there is one */
    Platform platform;   /* where its container or its format tells */
    Packing packing;     /* of an INPUT_COMPRESSED */
    /* Code that cannot be read here counts as read if an input `provides` what it `needs`. Each is
     * NULL or "KIND:NAME", and a need with no name takes any of its kind. */
    char *needs, *provides;
    GBytes *bytes;
} Input;

/* The input is lent. Take a reference to keep it, and its bytes, past the call. */
typedef void InputVisitor(Input *input, void *context);

/* Visits all that the paths hold, in a fixed order and each file once. "-" is standard input. */
void input_walk(const char *const *paths, size_t count, InputVisitor *visit, void *context);

/* Decompresses an INPUT_COMPRESSED, on any thread, and visits what it holds: no such input. */
void input_expand(const Input *compressed, InputVisitor *visit, void *context);

/* Whether its suffix is one of GPU code, of what that includes, or of what may hold it. */
bool is_named_like_code(const char *path);

/* Why a file in which nothing was recognised must not be passed over, as a new string; or NULL. */
char *input_broken_promise(const Input *input);

Input *input_of_text(const char *name, GBytes *bytes);
/* A copy that holds none of its bytes. */
Input *input_summary(const Input *input);
Input *input_ref(Input *input);
void input_unref(Input *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Input, input_unref)

#endif
