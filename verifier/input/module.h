/* A code object or a listing as a list of functions, with the target and the mode of each. */
#ifndef FENCELINE_INPUT_MODULE_H
#define FENCELINE_INPUT_MODULE_H

#include "input/container/code_object.h"
#include "input/listing.h"
#include "input/machine/machine.h"
#include "input/virtual/unit.h"

typedef struct ModuleSettings {
    const GPtrArray *targets; /* of Processor: selects, or supplies one; may be empty */
    const char *mode;         /* for a function that no kernel calls, or NULL */
    const Edition *edition;
    const GPtrArray *include_folders, *definitions; /* strings, from -I and -D; may be NULL */
} ModuleSettings;

typedef struct ModuleForm ModuleForm;

/* Threads may share an open module. It holds one of an object, a listing and a unit. */
typedef struct Module {
    const ModuleForm *form;
    const ModuleSettings *settings;
    Input *input;
    CodeObject *object;
    GArray *marks; /* of an object that the assembler made of the input: its source lines */
    Listing *listing;
    Unit *unit; /* of a virtual instruction set, in place of both */
    size_t function_count;
    const Processor *processor;    /* of an object */
    const Processor **processors;  /* of a listing, by function; NULL where not selected */
    uint8_t *inherited_modes;      /* by function, once asked for */
    uint8_t kernel_modes;          /* those of all its kernels, known with `inherited_modes` */
    struct GroupSize *group_sizes; /* by function, once asked for */
    struct MetadataFault *metadata_faults; /* by function; NULL where all metadata can be read */
} Module;

/* Why a module was not opened. It is all zeros where it holds no GPU code. */
typedef struct ModuleFailure {
    char *refusal;     /* what follows the input's name in a message, such as ":12: cause" */
    bool lacks_target; /* the refusal is of code for a processor that --target cannot or does not
                          name */
    const Processor *unselected;
} ModuleFailure;

Module *module_open(Input *input, const ModuleSettings *settings, ModuleFailure *failure);
Module *module_ref(Module *module);
void module_unref(Module *module);

/* A measure of the work in a function, in bytes of machine code. */
size_t module_function_size(const Module *module, size_t index);

/* Holds the records of one function at a time. Starts as all zeros. */
typedef struct Workspace {
    Decoder decoder;
    GArray *records;
} Workspace;

void workspace_clear(Workspace *workspace);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Workspace, workspace_clear)

typedef struct Function {
    Module *module;
    size_t index;
    Code code;    /* its `count` is 0 for a function of a target that was not selected */
    char *damage; /* why it is not whole, in the form of a refusal; for g_free */
} Function;

Function module_read_function(Module *module, size_t index, Workspace *workspace);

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

#endif
