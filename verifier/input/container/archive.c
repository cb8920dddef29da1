/* Static archives, and Debian's packages. libelf reads neither thin archives nor BSD names, and
 * libarchive would copy each member, so the headers are read here. */
#include "input/container/walk.h"

#include <ar.h>

typedef struct Member {
    uint64_t offset, size;
    char *name;
} Member;

/* A field of digits that spaces fill up. */
static bool read_decimal(const char *field, size_t width, guint64 *value) {
    g_autofree char *text = g_strndup(field, width);
    return g_ascii_string_to_unsigned(g_strchomp(text), 10, 0, G_MAXUINT64, value, NULL);
}

/* The symbol index and the table of long names are called "/", "/SYM64/" and "//". */
static bool is_table(const struct ar_hdr *header) {
    return header->ar_name[0] == '/' && !g_ascii_isdigit(header->ar_name[1]);
}

static char *without_final_slash(char *name) {
    if (g_str_has_suffix(g_strchomp(name), "/"))
        name[strlen(name) - 1] = '\0';
    return name;
}

static char *long_name(Span names, uint64_t offset) {
    if (offset >= names.size)
        return NULL;
    const uint8_t *start = names.data + offset;
    const uint8_t *end = memchr(start, '\n', MIN(names.size - offset, PATH_MAX));
    return end ? without_final_slash(g_strndup((const char *)start, end - start)) : NULL;
}

/* GNU's "/N" points into the table of names. BSD's "#1/N" takes the member's first N bytes. */
static char *take_name(const struct ar_hdr *header, Span archive, Span names, Member *member) {
    g_autofree char *field = g_strndup(header->ar_name, sizeof header->ar_name);
    if (field[0] == '/')
        return long_name(names, g_ascii_strtoull(field + 1, NULL, 10));
    if (!g_str_has_prefix(field, "#1/") || !g_ascii_isdigit(field[3]))
        return without_final_slash(g_steal_pointer(&field));
    uint64_t length = g_ascii_strtoull(field + 3, NULL, 10);
    if (length > member->size || !span_holds(archive, member->offset, length))
        return NULL;
    member->offset += length;
    member->size -= length;
    return g_strndup((const char *)archive.data + member->offset - length, length);
}

static void walk_thin_member(Walk *walk, const Input *archive, uint64_t at, const char *name) {
    g_autofree char *folder = g_path_get_dirname(archive->file);
    g_autofree char *path = g_build_filename(g_path_is_absolute(name) ? "" : folder, name, NULL);
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        walk_refuse(walk, archive, at, "member %s is a directory", name);
    else
        walk_path(walk, path, false);
}

void walk_archive(Walk *walk, const Input *archive) {
    Span span = span_of(archive), names = {0};
    bool is_thin = span_has(span, 0, THIN_ARCHIVE_MAGIC);
    if (is_thin && archive->depth) {
        walk_refuse(walk, archive, 0, "a thin archive inside another file has no members to read");
        return;
    }
    bool awaits_data = span_has(span, SARMAG, "debian-binary");
    for (uint64_t at = SARMAG; at < span.size;) {
        const struct ar_hdr *header = (const struct ar_hdr *)(span.data + at);
        Member member = {.offset = at + sizeof *header};
        if (!span_holds(span, at, sizeof *header) || memcmp(header->ar_fmag, ARFMAG, 2) != 0 ||
            !read_decimal(header->ar_size, sizeof header->ar_size, &member.size)) {
            walk_refuse(walk, archive, at, "the header of a member is damaged or cut off");
            return;
        }
        uint64_t stored = is_thin && !is_table(header) ? 0 : member.size;
        if (!span_holds(span, member.offset, stored)) {
            walk_refuse(walk, archive, at, "a member runs past the end of the archive");
            return;
        }
        if (is_table(header)) {
            if (header->ar_name[1] == '/')
                names = (Span){span.data + member.offset, member.size};
        } else if (!(member.name = take_name(header, span, names, &member))) {
            walk_refuse(walk, archive, at, "the long name of a member is missing");
        } else if (is_thin) {
            walk_thin_member(walk, archive, at, member.name);
        } else if (!g_str_has_prefix(member.name, "__.SYMDEF")) { /* BSD's symbol index */
            g_autoptr(Input) part = input_member(archive, member.offset, member.size, member.name);
            walk_member(walk, part);
        }
        awaits_data &= !span_has(span, at, "data.tar");
        g_free(member.name);
        at += sizeof *header + stored + stored % 2;
    }
    if (awaits_data)
        walk_refuse(walk, archive, span.size, "the Debian package is cut off before its data");
}
