#include "base/bits.h"
#include "input/module_form.h"

#include <elf.h>

/* From "Header" in AMDGPUUsage. */
enum { FIRST_VERSION_WITH_ANY = 4, FLAG_MASK = 3, FLAG_OFF = 2, FLAG_ON = 3 };

static Switch from_elf_flags(const Module *module, const Feature *feature) {
    const uint8_t *header = g_bytes_get_data(module->object->input->bytes, NULL);
    uint32_t flags = number_at(header + offsetof(Elf64_Ehdr, e_flags), sizeof flags);
    if (module->object->version < FIRST_VERSION_WITH_ANY) /* the bit stands for "any" too */
        return flags >> feature->elf_bit & 1 ? feature->unstated : SWITCH_OFF;
    unsigned stated = flags >> feature->elf_position & FLAG_MASK;
    return stated == FLAG_ON ? SWITCH_ON : stated == FLAG_OFF ? SWITCH_OFF : feature->unstated;
}

/* The features follow the processor, as in gfx942:sramecc+:xnack-. */
static Switch from_target_id(const Listing *listing, Text processor, const Feature *feature) {
    Text rest = {processor.end, listing->text.end};
    while (!text_is_empty(processor) && text_take(&rest, ':')) {
        Text name = text_take_name(&rest);
        bool is_on = text_take(&rest, '+');
        if ((is_on || text_take(&rest, '-')) && text_is(name, feature->target_id))
            return is_on ? SWITCH_ON : SWITCH_OFF;
    }
    return feature->unstated;
}

Switch function_feature(const Function *function, FeatureId id) {
    const Module *module = function->module;
    const Feature *feature = processor_feature(function->code.processor, id);
    if (feature->directive && function_separates_samples(function))
        return SWITCH_ON;
    if (!feature->target_id)
        return feature->unstated;
    return module->listing
               ? from_target_id(module->listing,
                                listing_function(module->listing, function->index)->processor,
                                feature)
               : from_elf_flags(module, feature);
}

bool function_has_target_id(const Function *function) {
    const Listing *listing = function->module->listing;
    return !listing || !text_is_empty(listing_function(listing, function->index)->processor);
}
