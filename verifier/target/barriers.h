/* What the generator says of the probes for barriers. Texts have " | " between their lines. */
#ifndef FENCELINE_TARGET_BARRIERS_H
#define FENCELINE_TARGET_BARRIERS_H

#include "target/catalog.h"
#include "target/toolchain.h"

/* The pieces of one language, by barrier-wordings.csv. */
typedef struct Wording {
    const char *opening, *closing; /* each may be NULL */
    const char *kernel, *function, *finish;
    const char *pointers, *value, *write, *read, *use;
    const char *condition, *branch, *join, *loop, *repeat;
    const char *fence, *tag, *release, *acquire;
    const char *pass_opening, *pass_function, *pass_callee;
    const char *pass_call, *pass_launch, *pass_end, *pass_barrier;
    const char *virtual_opening, *virtual_kernel, *virtual_closing;
} Wording;

typedef struct BarrierForm {
    const char *name, *needs, *text, *declarations;
    const Language *language;
    const Wording *wording;
    uint32_t barriers; /* bit n: it can ask for `barriers[n]` */
    bool is_split;
} BarrierForm;

typedef enum PieceKind { PIECE_END, PIECE_ONCE, PIECE_FOR_SPACES, PIECE_BARRIER } PieceKind;

typedef struct ShapePiece {
    PieceKind kind;
    unsigned wording;   /* the offset of its text in a Wording */
    unsigned statement; /* its {n} */
} ShapePiece;

typedef struct BarrierShape {
    const char *name;
    const ShapePiece *pieces; /* of a function's body, in order, up to a PIECE_END */
} BarrierShape;

/* A barrier on its way down to machine code. */
typedef struct Lowering {
    const BarrierForm *form;
    const BarrierShape *shape;
} Lowering;

typedef struct SideEffect {
    const char *name, *text;
} SideEffect;

typedef struct Aliasing {
    const char *name, *arguments, *setup, *meaning;
} Aliasing;

typedef struct ControlFlow {
    const char *name, *needs, *text, *callee, *meaning;
} ControlFlow;

/* What a barrier fences, and where the buffers around it lie. */
typedef struct Fencing {
    const char *name, *needs, *memfence, *memory, *space, *meaning;
} Fencing;

typedef struct Ruling {
    bool must_stay;
    const char *why, *row;
} Ruling;

/* A barrier before a pass that removes the needless ones. */
typedef struct Elimination {
    uint16_t before, after, aliasing, flow, fence, ruling; /* indexes into the arrays below */
} Elimination;

extern const Wording wordings[]; /* by language */
extern const SideEffect elimination_effects[];
extern const Aliasing elimination_aliasing[];
extern const ControlFlow elimination_flows[];
extern const Fencing elimination_fences[];
extern const Ruling elimination_rulings[];
extern const Lowering lowerings[];
extern const Elimination eliminations[];
extern const unsigned lowerings_count, eliminations_count;

#endif
