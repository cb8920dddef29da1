/* Which variable or argument each SPIR-V access leads into, by value numbering of its pointer. */
#include "input/virtual/spirv_reader.h"

static uint64_t value_number(const Reader *reader, uint32_t id) {
    uint64_t number = definition(reader, id)->number;
    return number ? number : id;
}

/* By FNV-1a on its operands, with the number of each id in its place. */
static void number_value(const Reader *reader, const spv_parsed_instruction_t *parsed) {
    if (parsed->opcode == SpvOpVariable || parsed->opcode == SpvOpFunctionParameter ||
        parsed->opcode == SpvOpPhi)
        return;
    uint64_t hash = parsed->opcode;
    for (const spv_parsed_operand_t *at = parsed->operands;
         at < parsed->operands + parsed->num_operands; at++) {
        uint32_t word = parsed->words[at->offset];
        if (at->type != SPV_OPERAND_TYPE_RESULT_ID)
            hash = (hash ^ (at->type == SPV_OPERAND_TYPE_ID ? value_number(reader, word) : word)) *
                   UINT64_C(0x100000001b3);
    }
    definition(reader, parsed->result_id)->number = hash;
}

/* A pointer that is loaded counts as the variable that held it, as unoptimised code has them. */
void spirv_follow_value(const Reader *reader, const spv_parsed_instruction_t *parsed) {
    number_value(reader, parsed);
    switch (parsed->opcode) {
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
    case SpvOpPtrAccessChain:
    case SpvOpInBoundsPtrAccessChain:
    case SpvOpBitcast:
    case SpvOpCopyObject:
    case SpvOpPtrCastToGeneric:
    case SpvOpGenericCastToPtr:
    case SpvOpGenericCastToPtrExplicit:
    case SpvOpLoad:
        break;
    default:
        return;
    }
    uint32_t from = parsed->words[3]; /* after the type and the result */
    const Definition *source = definition(reader, from);
    Definition *result = definition(reader, parsed->result_id);
    result->base = source->base ? source->base : from;
    result->is_loaded = source->is_loaded || parsed->opcode == SpvOpLoad;
    result->is_indexed = source->is_indexed;
    for (unsigned i = 3; i < parsed->num_operands; i++)
        result->is_indexed |=
            parsed->operands[i].type == SPV_OPERAND_TYPE_ID &&
            !definition(reader, parsed->words[parsed->operands[i].offset])->has_value;
}

static uint8_t memories_in(const Reader *reader, const Qualifier *storage_class) {
    uint8_t class = class_of_kind(KIND_LOAD, storage_class ? storage_class->value : SPACE_GENERIC);
    return reader->unit->processor->isa->classes[class].memories;
}

/* Objects past the last number share it. */
void spirv_note_object(Reader *reader, uint32_t id, Instruction *record) {
    const Definition *pointer = definition(reader, id);
    Definition *base = definition(reader, pointer->base ? pointer->base : id);
    uint8_t memories = memories_in(reader, storage_class_of(reader, pointer));
    if (!pointer->is_loaded)
        memories &= memories_in(reader, storage_class_of(reader, base));
    record->qualifiers.origin = memories;
    if (!(memories & ~MEMORY_PRIVATE))
        return;
    uint64_t slot = pointer->is_indexed && !record->bits ? value_number(reader, id) : 0;
    if (base->user != reader->function) {
        bool has_room = reader->object_count < MOST_OBJECTS - 1;
        if (has_room)
            reader->objects[reader->object_count++] = base;
        base->object = has_room ? reader->object_count : MOST_OBJECTS;
        base->user = reader->function;
        base->only_pointer = slot;
    }
    base->only_pointer = base->only_pointer == slot ? slot : 0;
    record->qualifiers.object = base->object;
}

/* What is reached through one indexed pointer alone is taken for the work-item's own. */
void spirv_settle_objects(Reader *reader) {
    for (uint32_t i = reader->first; i < reader->unit->records->len; i++) {
        Instruction *record = unit_record(reader->unit, i);
        uint8_t object = is_access(class_of(reader->unit->processor->isa, record))
                             ? record->qualifiers.object
                             : 0;
        if (object && object < MOST_OBJECTS && reader->objects[object - 1]->only_pointer)
            record->qualifiers.object = 0;
    }
    reader->object_count = 0;
}
