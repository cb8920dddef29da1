#include "input/assembler.h"

#include "input/assembly.h"
#include "input/assembly_lines.h"
#include "input/code_limits.h"

#include <errno.h>
#include <gelf.h>
#include <sys/mman.h>
#include <unistd.h>

/* A mark's addend has the origin of the use above this bit, and that of the body below. */
enum { USE_SHIFT = 32, IS_INSTRUCTION = 1 << 30 };
#define USE_SYMBOL ".Lfenceline.use"

typedef struct SourceFile {
    const char *path; /* interned; NULL for the input */
    char *name;       /* that the assembler knows it by */
    int held;
    bool is_in_macro;
    GBytes *bytes;
    uint32_t first_origin, line_count;
} SourceFile;

typedef struct Marker {
    MarkedSource *source;
    const Includes *includes;
    GString *text;
    Origin origin;
    unsigned macro_depth;
    bool drops_block;
    bool in_zeros; /* in a section such as .bss, which can hold no relocation */
} Marker;

static void free_file(gpointer data) {
    g_autofree SourceFile *file = data;
    if (file->held >= 0)
        close(file->held);
    g_clear_pointer(&file->bytes, g_bytes_unref);
    g_free(file->name);
}

static void end_line(Marker *marker) {
    g_string_append_c(marker->text, '\n');
    g_array_append_val(marker->source->origins, marker->origin);
}

static void add_mark(Marker *marker, Text word) {
    unsigned number = marker->source->origins->len;
    marker->source->has_instructions = marker->source->has_instructions || is_gpu_mnemonic(word);
    if (!marker->macro_depth) {
        g_string_append_printf(marker->text, ".set " USE_SYMBOL ", %u", number);
        end_line(marker);
    }
    bool may_make_code = !text_starts_with(word, ".") || directive_data_size(word) ||
                         text_is(word, ".fill") || text_is(word, ".incbin") ||
                         text_is(word, ".include");
    if (!may_make_code || (marker->in_zeros && !processor_with_mnemonic(word)))
        return;
    g_string_append_printf(
        marker->text, ".reloc ., R_AMDGPU_NONE, (" USE_SYMBOL " << %d) + %u", USE_SHIFT,
        (marker->macro_depth ? number : 0) | (is_gpu_mnemonic(word) ? IS_INSTRUCTION : 0));
    end_line(marker);
}

/* Gives the file's name for the assembler, or NULL with `why`. */
static const char *hold_file(Marker *marker, Text name, const char **why) {
    GPtrArray *files = marker->source->files;
    g_autofree char *path = includes_find(marker->includes, name, marker->origin.file);
    *why = marker->includes->folder ? "it is not found; give its folder with -I"
                                    : "what is inside an archive may include no file; unpack it";
    if (!path)
        return NULL;
    SourceFile file = {g_intern_string(path), .is_in_macro = marker->macro_depth > 0};
    FOR_EACH(const SourceFile, known, files)
        if (known->path == file.path && known->is_in_macro == file.is_in_macro)
            return known->name;
    *why = "it is past the limit of " G_STRINGIFY(MOST_INCLUDES) " included files";
    if (files->len > MOST_INCLUDES)
        return NULL;
    *why = "it is no regular file of text that can be read, or it is " PAST_SOURCE;
    if (!(file.bytes = read_included_file(path)))
        return NULL;
    if ((file.held = memfd_create("include", MFD_CLOEXEC)) < 0) {
        *why = g_strerror(errno);
        g_bytes_unref(file.bytes);
        return NULL;
    }
    file.name = g_strdup_printf("/proc/%d/fd/%d", getpid(), file.held);
    g_ptr_array_add(files, g_memdup2(&file, sizeof file));
    return file.name;
}

/* An include that fails may lie in a branch that is not taken, so the assembler is to say so. */
static void add_include(Marker *marker, Text name) {
    const char *why, *held = hold_file(marker, name, &why);
    if (held)
        g_string_append_printf(marker->text, ".include \"%s\"", held);
    else
        g_string_append_printf(marker->text, ".error \"cannot include '%.*s': %s\"",
                               (int)text_length(name), name.at, why);
}

/* The assembler knows these in lower case only. Any other word may be a macro's name. */
static bool needs_lower_case(Text word) {
    static const char *const directives[] = {
        ".macro",   ".endm",        ".endmacro",   ".rept",     ".rep",
        ".irp",     ".irpc",        ".endr",       ".text",     ".data",
        ".section", ".pushsection", ".popsection", ".previous", ".type",
        ".size",    ".rodata",      ".bss",        NULL};
    return text_is_any_of(word, directives) || text_starts_with(word, ".amd");
}

static void note_directive(Marker *marker, const SourceLine *line) {
    static const char *const sections[] = {".bss",        ".text",     ".section", ".pushsection",
                                           ".popsection", ".previous", NULL};
    Text operands = line->operands;
    if (text_is(line->word, ".macro"))
        marker->macro_depth++;
    else if (text_is(line->word, ".endm") || text_is(line->word, ".endmacro"))
        marker->macro_depth -= marker->macro_depth > 0;
    else if (text_is_any_of(line->word, sections))
        marker->in_zeros = text_is(line->word, ".bss") || text_starts_with(operands, ".bss") ||
                           text_find(operands, "nobits");
    else if (text_is(line->word, ".amdgcn_target") || text_is(line->word, ".amd_amdgpu_isa"))
        g_ptr_array_add(marker->source->targets, text_copy(text_take_name(&operands)));
}

/* Only for amdhsa do relocations have addends, so all source is assembled for that. */
static bool is_for_other_runtime(const SourceLine *line) {
    return text_is(line->word, ".amdgpu_pal_metadata") ||
           text_is(line->word, ".amd_amdgpu_pal_metadata") ||
           text_is(line->word, ".amd_amdgpu_isa") ||
           (text_is(line->word, ".amdgcn_target") && text_find(line->operands, "-gfx") &&
            !text_find(line->operands, "amdhsa"));
}

static void add_statement(Marker *marker, const SourceLine *line) {
    Text name = source_included_name(line), whole = line->whole;
    note_directive(marker, line);
    if (is_for_other_runtime(line) ||
        text_is(line->word, ".print")) { /* it would print into the object */
        text_append(marker->text, (Text){whole.at, line->word.at});
        marker->drops_block = directive_opens_block(line->word);
        return;
    }
    if (!line->starts_in_comment && !text_starts_with(line->word, ".endm"))
        add_mark(marker, line->word);
    size_t start = marker->text->len;
    if (!text_is_empty(name) && !text_find(name, "\\")) { /* else a macro computes it */
        text_append(marker->text, (Text){whole.at, line->word.at});
        add_include(marker, name);
        text_append(marker->text, (Text){line->operands.end, whole.end});
        return;
    }
    text_append(marker->text, whole);
    char *word = marker->text->str + start + (line->word.at - whole.at);
    for (size_t i = needs_lower_case(line->word) ? text_length(line->word) : 0; i--;)
        word[i] = g_ascii_tolower(word[i]);
    assembly_lower_case((Text){word, word + (line->operands.end - line->word.at)});
}

/* `# 12 "file"` gives the origin of the next line. */
static void follow_line_marker(Marker *marker, SourceLine *line) {
    int64_t number;
    if (!text_take_integer(&line->word, &number) || text_length(line->operands) < 2)
        return;
    Text quoted = {line->operands.at + 1, text_past_string(line->operands) - 1};
    g_autofree char *escaped = text_copy(quoted), *name = g_strcompress(escaped);
    g_autofree char *path = *name == '<' || !marker->includes->folder
                                ? NULL
                                : path_from(marker->includes->folder, name);
    marker->origin = (Origin){g_intern_string(path), number - 1};
}

static void mark_file(Marker *marker, SourceFile *file, Text text, bool is_preprocessed) {
    marker->origin = (Origin){file->path, 1};
    marker->macro_depth = file->is_in_macro;
    file->first_origin = marker->source->origins->len;
    SourceLines lines = {.rest = text};
    for (SourceLine line; source_next_line(&lines, &line); marker->origin.line++) {
        line.whole.end -= text_ends_with(line.whole, "\r");
        if (line.kind == LINE_IN_BLOCK && text_starts_with(line.whole, "# ")) {
            line.operands = (Text){line.whole.at + 1, line.whole.end};
            line.word = text_take_name(&line.operands);
            line.operands = text_trimmed(line.operands);
            line.kind = LINE_HASH;
        }
        marker->drops_block &= line.kind == LINE_IN_BLOCK || line.kind == LINE_HASH;
        if (marker->drops_block)
            line.whole.end = line.whole.at;
        if (line.kind == LINE_STATEMENT)
            add_statement(marker, &line);
        else if (line.kind != LINE_HASH) /* the assembler would number its errors by a marker */
            text_append(marker->text, line.whole);
        else if (line.starts_in_comment)
            g_string_append(marker->text, "*/");
        end_line(marker);
        if (line.kind == LINE_HASH && is_preprocessed)
            follow_line_marker(marker, &line);
        if (line.kind == LINE_HASH)
            lines.in_comment = lines.in_definition = false;
    }
    file->line_count = marker->source->origins->len - file->first_origin;
}

MarkedSource marked_source_new(Text text, const Includes *includes, bool is_preprocessed) {
    MarkedSource source = {g_string_new(NULL), g_ptr_array_new_with_free_func(free_file),
                           g_array_new(FALSE, TRUE, sizeof(Origin)),
                           .targets = g_ptr_array_new_with_free_func(g_free)};
    SourceFile input = {.name = g_strdup("<stdin>"), .held = -1};
    g_ptr_array_add(source.files, g_memdup2(&input, sizeof input));
    g_array_set_size(source.origins, 1);
    mark_file(&(Marker){&source, includes, .text = source.text}, source.files->pdata[0], text,
              is_preprocessed);
    size_t size = text_length(text);
    for (unsigned i = 1; i < source.files->len && !source.problem; i++) {
        SourceFile *file = source.files->pdata[i];
        if ((size += g_bytes_get_size(file->bytes)) > MOST_SOURCE_MIB << 20) {
            source.problem = g_strdup("with the files that it includes, it is " PAST_SOURCE);
            break;
        }
        g_autoptr(GString) marked = g_string_new(NULL);
        mark_file(&(Marker){&source, includes, .text = marked}, file, text_of_file(file->bytes),
                  false);
        if (write(file->held, marked->str, marked->len) != (ssize_t)marked->len)
            source.problem = g_strdup_printf("no memory can hold %s for the assembler", file->path);
    }
    return source;
}

void marked_source_clear(MarkedSource *source) {
    g_string_free(source->text, TRUE);
    g_ptr_array_unref(source->files);
    g_array_unref(source->origins);
    g_ptr_array_unref(source->targets);
    g_free(source->problem);
}

static Origin origin_numbered(const MarkedSource *source, uint32_t number) {
    return g_array_index(source->origins, Origin, number < source->origins->len ? number : 0);
}

Origin marked_source_origin(const MarkedSource *source, const char *name, uint32_t line) {
    FOR_EACH(const SourceFile, file, source->files)
        if (!strcmp(file->name, name) && line)
            return origin_numbered(source, file->first_origin + MIN(line, file->line_count) - 1);
    return (Origin){0};
}

DEFINE_COMPARISON(compare_marks, Mark, position)

GArray *marked_source_read_marks(const MarkedSource *source, GBytes *object, Origin *stray) {
    GArray *marks = g_array_new(FALSE, FALSE, sizeof(Mark));
    Elf *elf = elf_memory((char *)g_bytes_get_data(object, NULL), g_bytes_get_size(object));
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header, patched;
        GElf_Rela entry;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA ||
            !gelf_getshdr(elf_getscn(elf, header.sh_info), &patched))
            continue;
        Elf_Data *entries = elf_getdata(section, NULL);
        for (int i = 0; gelf_getrela(entries, i, &entry); i++) {
            Mark mark = {patched.sh_offset + entry.r_offset,
                         origin_numbered(source, (uint64_t)entry.r_addend >> USE_SHIFT),
                         origin_numbered(source, entry.r_addend & (IS_INSTRUCTION - 1))};
            if (GELF_R_TYPE(entry.r_info) || entry.r_offset >= patched.sh_size)
                continue;
            if (patched.sh_flags & SHF_EXECINSTR)
                g_array_append_val(marks, mark);
            else if (entry.r_addend & IS_INSTRUCTION && !stray->line)
                *stray = mark.used;
        }
    }
    elf_end(elf);
    g_array_sort(marks, compare_marks); /* which is stable, so the last at a position counts */
    return marks;
}
