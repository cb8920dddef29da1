/* Reads AMDGPU machine code into instruction records. */
#ifndef FENCELINE_MACHINE_MACHINE_H
#define FENCELINE_MACHINE_MACHINE_H

#include "input/jumps/jumps.h"

/* A call or a tail call whose destination the code spells out. Offsets count from the function's
 * start. In a relocatable object the distance is still to be filled in at `literal`. */
typedef struct Transfer {
    uint32_t instruction;
    uint32_t base;      /* the program counter that the distance is added to */
    uint32_t literal;   /* where the distance is kept */
    bool through_table; /* the destination holds the callee's address, not its code */
    int64_t destination;
} Transfer;

typedef enum DecodeResult {
    DECODE_WHOLE,
    DECODE_UNKNOWN,   /* some records are of class 0, the first at `fault` */
    DECODE_TRUNCATED, /* the instruction at `fault` is cut off, and has no record */
    DECODE_TOO_LARGE  /* longer than MOST_CODE_MIB; there are no records */
} DecodeResult;

/* Code has few different waits, so each is unpacked once. */
typedef struct KnownWait {
    const Isa *isa;
    uint32_t word;
    uint8_t counts[MAX_COUNTERS];
} KnownWait;

enum { KNOWN_WAIT_BITS = 7 };

/* Starts as all zeros. One serves a thread for function after function. */
typedef struct Decoder {
    Instruction *instructions;
    uint32_t count;
    uint32_t fault;    /* an offset */
    GArray *transfers; /* Transfer, in order; from machine_follow_jumps */
    GArray *pc_uses;   /* the indexes of the instructions that read or set the program counter */

    uint32_t *indexes;    /* by word of the code; stale where no instruction begins */
    uint32_t *unfinished; /* the records that the second pass is to finish */
    size_t capacity, size;
    KnownWait waits[1 << KNOWN_WAIT_BITS];
} Decoder;

/* Whether a function runs in wave64. `descriptor` is its kernel descriptor, or NULL. */
bool machine_is_wave64(const Processor *processor, const uint8_t *descriptor);

/* The caller gives `code` its processor, is_kernel, wave64, bytes and size, and this fills in the
 * rest. The records last until the decoder's next use. */
DecodeResult machine_decode(Decoder *decoder, Code *code);
void decoder_clear(Decoder *decoder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Decoder, decoder_clear)

/* Changes the destination of a transfer whose distance is still to be filled in. */
typedef struct Relocator {
    void (*apply)(const void *context, Transfer *transfer);
    const void *context;
} Relocator;

/* follow_jumps, for the code that was decoded last. `relocator` may be NULL. */
void machine_follow_jumps(Decoder *decoder, Code *code, const Relocator *relocator, Copies *copies);

/* In bytes, with the literal. */
unsigned machine_length(const Code *code, uint32_t index);

#endif
