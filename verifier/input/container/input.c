/* Inputs, and the parts of them that containers hold. */
#include "input/container/walk.h"

#include <inttypes.h>

Input *input_new(const char *file, bool named, GBytes *bytes) {
    Input *input = g_atomic_rc_box_new0(Input);
    input->file = g_strdup(file);
    input->member = g_strdup(file);
    input->name = g_strdup(file);
    input->named = named;
    input->first_line = 1;
    input->bytes = bytes ? bytes : g_bytes_new(NULL, 0);
    return input;
}

Input *input_part(const Input *whole, uint64_t offset, uint64_t size, const char *label) {
    g_autofree char *readable = label ? g_utf8_make_valid(label, -1) : NULL;
    Input *part = g_atomic_rc_box_new(Input);
    *part = *whole;
    part->depth++;
    part->offset += offset;
    part->file = g_strdup(whole->file);
    part->member = g_strdup(whole->member);
    part->name = g_strconcat(whole->name, readable, NULL);
    part->entry = g_strdup(whole->entry);
    part->needs = g_strdup(whole->needs);
    part->provides = g_strdup(whole->provides);
    part->problem = NULL;
    /* An empty part, such as a report, must not keep a large file in memory. */
    part->bytes = size ? g_bytes_new_from_bytes(whole->bytes, offset, size) : g_bytes_new(NULL, 0);
    return part;
}

Input *input_member(const Input *archive, uint64_t offset, uint64_t size, const char *name) {
    g_autofree char *label = g_strdup_printf("(%s)", name);
    Input *member = input_part(archive, offset, size, label);
    g_free(member->member);
    member->member = g_strdup(member->name);
    member->named = false;
    return member;
}

Input *input_entry(const Input *container, uint64_t offset, uint64_t size, const char *id) {
    g_autofree char *label = g_strdup_printf("[%s]", id);
    Input *entry = input_part(container, offset, size, label);
    g_free(entry->entry);
    entry->entry = g_utf8_make_valid(id, -1);
    entry->platform = strstr(id, "amdgcn") || strstr(id, "amdgpu") || strstr(id, "-amd-amd")
                          ? PLATFORM_AMD
                      : strstr(id, "nvptx") ? PLATFORM_NVIDIA
                      : strstr(id, "spir")  ? PLATFORM_SPIRV
                                            : PLATFORM_NONE;
    return entry;
}

void input_set_unpacked(Input *part, uint8_t *data, size_t size) {
    g_bytes_unref(part->bytes);
    part->bytes = g_bytes_new_take(data, size);
    part->offset = 0;
    part->unpacked = true;
}

Input *input_of_text(const char *name, GBytes *bytes) {
    Input *input = input_new(name, true, bytes);
    input->kind = INPUT_TEXT;
    return input;
}

Input *input_summary(const Input *input) {
    return input_part(input, 0, 0, NULL);
}

Input *input_ref(Input *input) {
    return g_atomic_rc_box_acquire(input);
}

static void input_clear(void *data) {
    Input *input = data;
    g_free(input->file);
    g_free(input->member);
    g_free(input->name);
    g_free(input->entry);
    g_free(input->problem);
    g_free(input->needs);
    g_free(input->provides);
    g_bytes_unref(input->bytes);
}

void input_unref(Input *input) {
    g_atomic_rc_box_release_full(input, input_clear);
}

char *input_describe_damage(const Input *input, uint64_t offset, char *cause) {
    g_autofree char *readable = g_utf8_make_valid(cause, -1);
    g_free(cause);
    return g_strdup_printf("offset 0x%" PRIx64 "%s: %s", input->offset + offset,
                           input->unpacked ? " of the decompressed data" : "", readable);
}
