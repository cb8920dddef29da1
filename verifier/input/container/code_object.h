/* An AMDGPU code object and its functions. Any thread may open one, and once it is open any number
 * of threads may ask about it. */
#ifndef FENCELINE_CONTAINER_CODE_OBJECT_H
#define FENCELINE_CONTAINER_CODE_OBJECT_H

#include "base/source_place.h"
#include "input/container/input.h"
#include "target/function.h"

enum { KERNEL_DESCRIPTOR_SIZE = 64 };

typedef struct CodeFunction {
    const char *name;          /* NULL for code that no symbol covers */
    const char *section;       /* "" in a file without section headers */
    uint64_t address;          /* in a relocatable object, the offset in its section */
    const uint8_t *bytes;      /* at any alignment */
    size_t size;               /* never 0 */
    size_t padding;            /* taken off its end, where no symbol gives its size */
    const uint8_t *descriptor; /* KERNEL_DESCRIPTOR_SIZE bytes, or NULL */
    bool is_kernel;            /* those of amdpal and mesa3d have no descriptor */
    bool is_sized; /* else it runs up to the next symbol, and may be several functions in a row */
} CodeFunction;

/* In the order of their OS ABI numbers. */
typedef enum CodeRuntime { RUNTIME_NONE, RUNTIME_HSA, RUNTIME_PAL, RUNTIME_MESA } CodeRuntime;

typedef struct CodeObject {
    Input *input;
    unsigned machine; /* EF_AMDGPU_MACH */
    CodeRuntime runtime;
    unsigned version; /* 3 to 6 under RUNTIME_HSA, else 0 */
    bool is_relocatable;
    bool is_debug_only;            /* as from objcopy --only-keep-debug; it has no functions */
    const CodeFunction *functions; /* in address order; a relocatable object's by section first */
    size_t function_count;
} CodeObject;

/* Where a call or a branch leads. */
typedef struct CodeTarget {
    const CodeFunction *function; /* NULL if it is not to code in this object */
    size_t offset;                /* in that function */
    const char *undefined;        /* the symbol, if another object is to define it */
} CodeTarget;

/* On failure returns NULL and sets `problem` to the offset and the cause, for g_free. */
CodeObject *code_object_open(Input *input, char **problem);
void code_object_close(CodeObject *object);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CodeObject, code_object_close)

/* EF_AMDGPU_MACH without opening it; NO_MACHINE if even the header is cut off. */
enum { NO_MACHINE = 0x100 };
unsigned code_object_machine(const Input *input);

/* Such as "amdgcn-amd-amdhsa--gfx942:xnack-", from the metadata or else the bundle entry, to name a
 * machine that the tables lack. For g_free; NULL if neither tells. */
char *code_object_target_id(CodeObject *object);

/* A new table from the symbols of kernel descriptors to GroupSize. */
GHashTable *code_object_group_sizes(CodeObject *object);

/* What lies `distance` bytes from the start of `from`. */
CodeTarget code_object_target_at(const CodeObject *object, const CodeFunction *from,
                                 int64_t distance);

/* Whether a relocation patches the field at offset `field` of `from`, and if so where it leads.
 * `base` is the offset in `from` of the program counter to which the code adds a relative field. */
bool code_object_relocation(const CodeObject *object, const CodeFunction *from, size_t field,
                            size_t base, CodeTarget *target);

/* The source of the instruction at `offset`, from DWARF, which the first call reads.
 * `file` lasts as long as the object. */
bool code_object_source_line(CodeObject *object, const CodeFunction *function, size_t offset,
                             const char **file, unsigned *line);

/* After that has succeeded: if the instruction was inlined, sets `source` to the outermost call. */
void code_object_call_site(CodeObject *object, const CodeFunction *function, size_t offset,
                           SourcePlace *source);

#endif
