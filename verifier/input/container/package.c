/* LLVM's offload packages, as llvm/Object/OffloadBinary.h lays them out. Version 1 has one entry.
 * Version 2 has a list of them, and gives each string's size. */
#include "input/container/walk.h"

#include <inttypes.h>

/* The sizes of the records, and where their fields are. */
enum { VERSION = 4, SIZE = 8, ENTRIES = 16, ENTRY_COUNT = 24, HEADER = 32 };
enum { STRINGS = 8, STRING_COUNT = 16, IMAGE = 24, IMAGE_SIZE = 32, ENTRY = 40 };
enum { VALUE = 8, VALUE_SIZE = 16, STRING_V1 = 16, STRING_V2 = 24 };
enum { NEWEST_VERSION = 2, MAX_VALUE = 1024, MAX_STRINGS = 1024 };

static uint64_t version_of(Span package) {
    return number_at(package.data + VERSION, 4);
}

/* The value under a key in the strings of an entry, or "". */
static char *string_of(Span package, uint64_t entry, const char *key) {
    uint64_t at = field_at(package, entry + STRINGS);
    uint64_t left = MIN(field_at(package, entry + STRING_COUNT), MAX_STRINGS);
    size_t record = version_of(package) == 1 ? STRING_V1 : STRING_V2;
    for (; left > 0 && span_holds(package, at, record); left--, at += record) {
        uint64_t name = field_at(package, at), value = field_at(package, at + VALUE);
        uint64_t size = record == STRING_V2 ? field_at(package, at + VALUE_SIZE) : MAX_VALUE;
        if (span_holds(package, name, strlen(key) + 1) && value < package.size &&
            memcmp(package.data + name, key, strlen(key) + 1) == 0)
            return g_strndup((const char *)package.data + value,
                             MIN(package.size - value, MIN(size, MAX_VALUE)));
    }
    return g_strdup("");
}

static bool walk_package_entry(Walk *walk, const Input *rest, Span package, uint64_t entry) {
    bool has_entry = span_holds(package, entry, ENTRY);
    uint64_t image = has_entry ? field_at(package, entry + IMAGE) : 0;
    uint64_t size = has_entry ? field_at(package, entry + IMAGE_SIZE) : 0;
    if (!has_entry || (size && (image < HEADER || !span_holds(package, image, size))))
        return walk_refuse(walk, rest, ENTRIES, "the image lies outside the offload package");
    g_autofree char *triple = string_of(package, entry, "triple");
    g_autofree char *processor = string_of(package, entry, "arch");
    g_autofree char *id = g_strconcat(triple, *processor ? "--" : "", processor, NULL);
    if (size) /* else it holds only metadata */
        walk_entry(walk, rest, image, size, id);
    return true;
}

size_t walk_package(Walk *walk, const Input *rest) {
    Span span = span_of(rest);
    if (span.size < HEADER || field_at(span, SIZE) > span.size || field_at(span, SIZE) < HEADER)
        return walk_refuse(walk, rest, 0, "the offload package is cut off");
    uint64_t version = version_of(span);
    if (version == 0 || version > NEWEST_VERSION)
        return walk_refuse(walk, rest, VERSION, "offload package version %" PRIu64 " is not known",
                           version);
    Span package = {span.data, field_at(span, SIZE)};
    uint64_t left = version == 1 ? 1 : field_at(span, ENTRY_COUNT);
    for (uint64_t entry = field_at(span, ENTRIES); left > 0; left--, entry += ENTRY)
        if (!walk_spend(walk, rest, ENTRY) || !walk_package_entry(walk, rest, package, entry))
            return 0;
    return package.size;
}

bool looks_like_package(Span rest) {
    return rest.size >= HEADER && field_at(rest, ENTRIES) == HEADER;
}
