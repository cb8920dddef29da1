/* Which variable or argument each SPIR-V access leads into, by value numbering of its pointer. */
#include "input/virtual/spirv_reader.h"

#include <spirv/unified1/spirv.h>

static uint64_t value_number(const Reader *reader, uint32_t id) {
    uint64_t number = definition(reader, id)->number;
    return number ? number : id;
}

static void number_value(const Reader *reader, const Computation *value) {
    if (value->opcode == SpvOpVariable || value->opcode == SpvOpFunctionParameter ||
        value->opcode == SpvOpPhi)
        return;
    uint64_t hash = value->literals;
    for (unsigned i = 0; i < value->source_count; i++)
        hash = hash_more(hash, value_number(reader, value->sources[i]));
    definition(reader, value->result)->number = hash;
}

/* A pointer that is loaded counts as the variable that held it, as unoptimised code has them. */
static void follow_pointer(const Reader *reader, const Computation *value) {
    switch (value->opcode) {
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
    uint32_t from = value->sources[0];
    const Definition *source = definition(reader, from);
    Definition *result = definition(reader, value->result);
    result->base = source->base ? source->base : from;
    result->is_loaded = source->is_loaded || value->opcode == SpvOpLoad;
    result->is_indexed = source->is_indexed;
    for (unsigned i = 1; i < value->source_count; i++)
        result->is_indexed |= !definition(reader, value->sources[i])->has_value;
}

void spirv_follow_value(const Reader *reader, const Computation *value) {
    number_value(reader, value);
    follow_pointer(reader, value);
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
