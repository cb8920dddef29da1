/* One function, with what its file says of it. The readers of input/ answer the calls below, each
 * when it is first made, since most functions need few of them. */
#ifndef FENCELINE_TARGET_FUNCTION_H
#define FENCELINE_TARGET_FUNCTION_H

#include "base/source_place.h"
#include "target/code.h"

typedef struct Function {
    Code code; /* its `count` is 0 for a function of a target that was not selected */
    const Edition *edition;
    const char *file, *object; /* the input, and the way to the code inside it */
    bool is_listed;            /* its code is text that no assembler has seen */
    bool has_given_mode;       /* by --mode */
    char *damage;              /* why it is not whole, in the form of a refusal; for g_free */
    struct Module *module;     /* for its reader, as is its index there */
    size_t index;
    uint32_t tried_shape[3]; /* in a copy that a rule makes, this stands for --group-size */
} Function;

/* A new string: its symbol, or a description if it has none. */
char *function_name(const Function *function);

/* Bit n: it may run in mode n of its family. A kernel's descriptor says which. Any other function
 * takes its callers' modes, else the mode of the settings, else the default. */
unsigned function_modes(const Function *function);

/* The same, but where the default is only a guess, also the modes of the module's kernels. */
unsigned function_possible_modes(const Function *function);

/* The first of `function_modes`. */
const Mode *function_mode(const Function *function);
const Profile *function_profile(const Function *function);

typedef struct Place {
    uint32_t line;    /* in text; else 0 */
    const char *file; /* where that line is in a file that the input includes; else NULL */
    uint64_t address;
    const char *source_file; /* from DWARF, or NULL; lasts as long as the module */
    unsigned source_line;
} Place;

Place function_place(const Function *function, uint32_t instruction);

/* By DWARF, or by the directives of a text. For inlined code it is the outermost call. */
SourcePlace function_source(const Function *function, uint32_t instruction);

/* The major version of the clang that its module names as its maker, or 0. */
unsigned function_clang_release(const Function *function);

/* What the metadata says of a kernel's work-groups; 0 where it is silent. */
typedef struct GroupSize {
    uint32_t most, required[3];
    bool takes_lds;   /* an argument stands for LDS that the launch adds */
    bool is_compiled; /* it counts spills, as a compiler does */
    bool has_language;
    uint32_t hidden_size; /* 1 + the offset of the argument HIDDEN_GROUP_SIZE */
} GroupSize;

/* The values of `.value_kind` that stand for LDS which the launch adds. */
#define DYNAMIC_LDS_POINTER "dynamic_shared_pointer"
#define DYNAMIC_LDS_SIZE "hidden_dynamic_lds_size"

/* That of the group's size along X, which those along Y and Z follow. */
#define HIDDEN_GROUP_SIZE "hidden_group_size_x"

enum { MOST_GROUP_THREADS = 1024 };

typedef struct Launch {
    bool is_described;        /* it has a descriptor; without one the rest is 0 */
    uint32_t lds_bytes;       /* a launch may add more */
    uint32_t dimensions;      /* how many work-item ids it is given */
    uint32_t preloaded_words; /* of its arguments, which start in scalar registers */
} Launch;

Launch function_launch(const Function *function);

/* The scalar registers in which a kernel finds its arguments. */
typedef struct ArgumentRegisters {
    uint32_t pointer, first_preloaded;
    uint32_t first_preloaded_word; /* of the arguments */
} ArgumentRegisters;

/* Only for a function that has a descriptor. */
ArgumentRegisters function_argument_registers(const Function *function);

/* Where a kernel can read the three sizes of its group: at an offset from the pointer that it finds
 * in a scalar register. */
typedef struct SizePlaces {
    unsigned count;
    struct SizePlace {
        uint32_t pointer, offset;
    } list[2];
} SizePlaces;

/* Only for a function that has a descriptor. */
SizePlaces function_size_places(const Function *function);

/* The first call for a module reads its metadata. A size that no hardware has counts as unstated.
 */
GroupSize function_group_size(const Function *function);

/* Where and why the metadata of a listing cannot be parsed. */
typedef struct MetadataFault {
    const char *cause;
    uint32_t line;
} MetadataFault;

/* NULL if function_group_size has all that the metadata says. */
const MetadataFault *function_metadata_fault(const Function *function);

/* A kernel that declares no LDS may be given some at its launch, so its code is searched too. */
bool function_can_have_lds(const Function *function);

static inline const Feature *processor_feature(const Processor *processor, FeatureId id) {
    return &feature_rows[processor->features[id]];
}

/* From the target ID, or the descriptor of the kernel or of those that call the function. Of a
 * feature that a hardware register holds, this is only what a kernel starts with. */
Switch function_feature(const Function *function, FeatureId id);

/* False of a listing with no target ID, such as a disassembly: it promises nothing of features. */
bool function_has_target_id(const Function *function);

/* Whether nothing in its file, and no option, settles the function's mode. */
static inline bool function_mode_is_assumed(const Function *function) {
    return function_possible_modes(function) != function_modes(function);
}

/* Whether an export's target is among those of the stand-in. */
bool export_has_target(const Function *function, uint32_t index, const StandIn *stand_in);

/* Of ALU_INDEXING_ON and ALU_SET_INDEX_MODE: a bit for each source, and then one for the result.
 * False if it cannot be read. */
bool read_index_mode(const Function *function, uint32_t index, unsigned *mode);

/* Whether an instruction that names a hardware register may write the bit that holds the feature.
 * If so, sets `state` to the Switch that it leaves. */
bool writes_feature_bit(const Function *function, uint32_t index, const Feature *feature,
                        uint8_t *state);

#endif
