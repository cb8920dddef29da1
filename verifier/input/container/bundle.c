/* Clang's offload bundles (ClangOffloadBundler.rst). A linker puts those of all its inputs one
 * after another, with zeros between them, and does the same with packages and fat binaries. */
#include "input/container/walk.h"

#define TEXT_START BUNDLE_MAGIC "__START__ "
#define TEXT_END BUNDLE_MAGIC "__END__ "

enum { MAX_ID = 1024, BUNDLE_COUNT = 24, BUNDLE_HEADER = 32, BUNDLE_ENTRY = 24 };

static size_t walk_plain_bundle(Walk *walk, const Input *rest) {
    Span span = span_of(rest);
    if (span.size < BUNDLE_HEADER)
        return walk_refuse(walk, rest, 0, "the header of the bundle is cut off");
    size_t at = BUNDLE_HEADER, end = at;
    bool is_whole = true;
    for (uint64_t left = field_at(span, BUNDLE_COUNT); left > 0; left--) {
        uint64_t length = span_holds(span, at, BUNDLE_ENTRY) ? field_at(span, at + 16) : 0;
        if (!length || length > MAX_ID || !span_holds(span, at + BUNDLE_ENTRY, length))
            return walk_refuse(walk, rest, at,
                               "the bundle's list of entries is damaged or cut off");
        if (!walk_spend(walk, rest, BUNDLE_ENTRY + length))
            return 0;
        uint64_t offset = field_at(span, at), size = field_at(span, at + 8);
        g_autofree char *id = g_strndup((const char *)span.data + at + BUNDLE_ENTRY, length);
        if (size && (offset < at || !span_holds(span, offset, size))) {
            walk_refuse(walk, rest, at, "entry %s lies outside the bundle, or is cut off", id);
            is_whole = false;
        } else if (size) {
            walk_entry(walk, rest, offset, size, id);
            end = MAX(end, offset + size);
        }
        at += BUNDLE_ENTRY + length;
    }
    return is_whole ? MAX(at, end) : 0;
}

static bool looks_like_bundle(Span rest) {
    if (rest.size < BUNDLE_HEADER + BUNDLE_ENTRY)
        return false;
    uint64_t count = field_at(rest, BUNDLE_COUNT), id_length = field_at(rest, BUNDLE_HEADER + 16);
    return count && count <= UINT16_MAX && id_length && id_length <= MAX_ID;
}

BundleReader *bundle_reader_at(Span span, size_t at, bool is_marked) {
    Span rest = {span.data + at, span.size - at};
    if (span_has(rest, 0, BUNDLE_MAGIC) && (is_marked || looks_like_bundle(rest)))
        return walk_plain_bundle;
    if (span_has(rest, 0, COMPRESSED_MAGIC) && (is_marked || looks_like_compressed_bundle(rest)))
        return walk_compressed_bundle;
    if (span_has(rest, 0, FATBIN_MAGIC) && (is_marked || looks_like_fatbin(rest)))
        return walk_fatbin;
    return span_has(rest, 0, PACKAGE_MAGIC) && (is_marked || looks_like_package(rest))
               ? walk_package
               : NULL;
}

static size_t next_bundle(Span span, size_t at) {
    while (at < span.size && !bundle_reader_at(span, at, true))
        at++;
    return at;
}

void walk_bundles(Walk *walk, const Input *bundles) {
    Span span = span_of(bundles);
    size_t at = 0;
    for (unsigned number = 1; !walk->gave_up; number++) {
        while (at < span.size && span.data[at] == 0)
            at++;
        if (at == span.size)
            return;
        g_autofree char *label = number > 1 ? g_strdup_printf("[bundle %u]", number) : NULL;
        g_autoptr(Input) rest = input_part(bundles, at, span.size - at, label);
        BundleReader *reader = bundle_reader_at(span, at, true);
        if (!reader)
            walk_refuse(walk, bundles, at, "these bytes are neither padding nor an offload bundle");
        size_t size = reader ? reader(walk, rest) : 0;
        at = size ? at + size : next_bundle(span, at + 1);
    }
}

/* Only bundles of assembly, whose comments start with '#'. The others hold source code or IR. */
bool is_text_bundle(Span text) {
    size_t at = span_has(text, 0, "\xef\xbb\xbf") ? 3 : 0;
    while (at < text.size && g_ascii_isspace(text.data[at]))
        at++;
    return span_has(text, at, "# " TEXT_START);
}

/* Where `marker` next starts, or the end. */
static size_t find(Span text, size_t at, const char *marker) {
    const uint8_t *found = memmem(text.data + at, text.size - at, marker, strlen(marker));
    return found ? (size_t)(found - text.data) : text.size;
}

void walk_text_bundle(Walk *walk, const Input *bundle) {
    Span text = span_of(bundle);
    size_t at = 0, counted = 0;
    unsigned line = bundle->first_line;
    while ((at = find(text, at, TEXT_START)) < text.size) {
        size_t name = at + strlen(TEXT_START), start = find(text, name, "\n");
        size_t end = find(text, start, "# " TEXT_END);
        if (end == text.size) {
            walk_refuse(walk, bundle, at, "the entry of the bundle has no end marker");
            return;
        }
        for (; counted < start; counted++)
            line += text.data[counted] == '\n';
        g_autofree char *id = g_strndup((const char *)text.data + name, MIN(start - name, MAX_ID));
        g_autoptr(Input) body = input_part(bundle, start, end - start, NULL);
        body->first_line = line;
        walk_entry(walk, body, 0, end - start, g_strchomp(id));
        at = end;
    }
}
