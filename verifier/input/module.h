/* A code object or a listing as a list of functions, with the target and the mode of each. */
#ifndef FENCELINE_INPUT_MODULE_H
#define FENCELINE_INPUT_MODULE_H

#include "input/container/code_object.h"
#include "input/listing.h"
#include "input/machine/machine.h"
#include "input/virtual/unit.h"
#include "target/function.h"

typedef struct ModuleSettings {
    const GPtrArray *targets; /* of Processor: selects, or supplies one; may be empty */
    const char *mode;         /* for a function that no kernel calls, or NULL */
    const Edition *edition;
    const GPtrArray *include_folders, *definitions; /* strings, from -I and -D; may be NULL */
    GroupSize group_size;                           /* from --group-size, or zeros */
} ModuleSettings;

typedef struct ModuleForm ModuleForm;
typedef struct Provenance Provenance;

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
    Provenance *provenance;                /* of text, once asked for */
    gsize clang_release;                   /* 1 more, once asked for */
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
    Copies copies;
} Workspace;

void workspace_clear(Workspace *workspace);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Workspace, workspace_clear)

Function module_read_function(Module *module, size_t index, Workspace *workspace);

#endif
