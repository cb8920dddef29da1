#include "input/virtual/unit.h"

#include "base/arrays.h"

Unit *unit_read(const char *bytes, size_t size) {
    Text text = {bytes, size ? bytes + size : bytes};
    if (!is_spirv(text) && !is_ptx(text))
        return NULL;
    Unit *unit = g_new0(Unit, 1);
    unit->bytes = text;
    unit->functions = g_array_new(FALSE, FALSE, sizeof(UnitFunction));
    unit->records = g_array_new(FALSE, FALSE, sizeof(Instruction));
    if (size > INT32_MAX)
        unit->refusal = g_strdup(": it is larger than 2 GiB");
    else
        (is_spirv(text) ? spirv_read : ptx_read)(unit);
    return unit;
}

void unit_free(Unit *unit) {
    FOR_EACH(UnitFunction, function, unit->functions) {
        g_free(function->name);
        g_clear_pointer(&function->terms, g_array_unref);
        g_clear_pointer(&function->kept, g_array_unref);
    }
    g_array_unref(unit->functions);
    g_array_unref(unit->records);
    g_clear_pointer(&unit->lines, g_array_unref);
    g_free(unit->refusal);
    g_free(unit);
}

Code unit_code(const Unit *unit, size_t index) {
    const UnitFunction *function = unit_function(unit, index);
    return (Code){.processor = unit->processor,
                  .isa = unit->processor->isa,
                  .is_kernel = function->is_kernel,
                  .instructions = unit_record(unit, function->first),
                  .count = function->count,
                  .reader = unit->reader,
                  .unit_function = function,
                  .bytes = (const uint8_t *)unit->bytes.at,
                  .size = text_length(unit->bytes)};
}

bool unit_read_operands(const Code *code G_GNUC_UNUSED, uint32_t index G_GNUC_UNUSED,
                        Operands *operands) {
    operands->count = 0;
    return true;
}
