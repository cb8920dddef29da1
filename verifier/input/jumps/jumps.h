/* Finds where computed jumps, calls and returns lead, for machine code and for text alike. */
#ifndef FENCELINE_JUMPS_JUMPS_H
#define FENCELINE_JUMPS_JUMPS_H

#include "target/code.h"
#include "target/encoding.h"

/* In place of an instruction's index: a place outside the function. */
#define ELSEWHERE (NO_INSTRUCTION - 1)

typedef enum KnownKind {
    KNOWN_NOTHING,
    KNOWN_NUMBER,
    KNOWN_ADDRESS,  /* `number` bytes from the instruction `origin` */
    KNOWN_RETURN,   /* the same, as a call leaves it */
    KNOWN_LOADED,   /* what memory holds at such an address */
    KNOWN_ELSEWHERE /* an address outside the function, or the distance to one */
} KnownKind;

/* What a scalar register holds. Of an address, only the low register is followed. */
typedef struct Known {
    uint16_t kind;
    uint16_t is_by_label; /* text gave the number by labels, so it needs no instruction's length */
    uint32_t number, origin;
    uint32_t literal; /* the instruction that added the distance, or NO_INSTRUCTION */
    uint32_t since;   /* the first instruction that it depends on */
} Known;

/* What only a reader can tell. Each is given the JumpReader, which may head a larger struct. */
typedef struct JumpReader JumpReader;
struct JumpReader {
    /* Where an address lies: at an instruction, ELSEWHERE, or else at NO_INSTRUCTION. */
    uint32_t (*locate)(JumpReader *reader, const Known *address);
    /* The address that a call with no register for it leads to. */
    Known (*callee)(JumpReader *reader, uint32_t index);
    /* May be NULL. An operand that is neither a register nor a constant. */
    Known (*symbol)(JumpReader *reader, uint32_t index, unsigned operand);
    /* May be NULL. Is told of each call and tail call whose address the code spells out. */
    void (*note_call)(JumpReader *reader, uint32_t index, const Known *address);
};

/* Room for the records of a function with copies. Starts as all zeros. */
typedef struct Copies {
    GArray *records, *origins;
} Copies;

void copies_clear(Copies *copies);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Copies, copies_clear)

static inline bool uses_program_counter(const Instruction *instruction) {
    Finish finish = encoding_opcodes[instruction->opcode].finish;
    return finish == FINISH_GET_PC || finish == FINISH_TRANSFER;
}

/* Gives a target to each jump that stays in the function. Where that depends on the path, `code`
 * gets new records, which live in `copies`. `uses` lists what uses_program_counter holds for. */
void follow_jumps(Code *code, Events uses, JumpReader *reader, Copies *copies);

#endif
