/* General-purpose formats, and what a file's name promises. A name never decides how a file is
 * read: it only keeps one that could not be read from being passed over. */
#include "input/container/walk.h"

#define WRAPPER(name, wrapping, offset, magic)                                                     \
    { name, magic, wrapping, offset, sizeof(magic) - 1, 0 }

static const Wrapper WRAPPERS[] = {
    WRAPPER("tar", WRAPPING_ARCHIVE, 257, "ustar\0"),
    WRAPPER("tar", WRAPPING_ARCHIVE, 257, "ustar  \0"),
    WRAPPER("zip", WRAPPING_ARCHIVE, 0, ZIP_MAGIC),
    WRAPPER("zip", WRAPPING_ARCHIVE, 0, "PK\5\6"),
    WRAPPER("7z", WRAPPING_ARCHIVE, 0, "7z\xbc\xaf\x27\x1c"),
    WRAPPER("cpio", WRAPPING_ARCHIVE, 0, "07070100"),
    WRAPPER("cpio", WRAPPING_ARCHIVE, 0, "07070200"),
    WRAPPER("gzip", WRAPPING_GZIP, 0, "\x1f\x8b\x08"),
    WRAPPER("xz", WRAPPING_STREAM, 0, "\3757zXZ\0"),
    WRAPPER("zstd", WRAPPING_STREAM, 0, "\x28\xb5\x2f\xfd"),
    WRAPPER("zstd", WRAPPING_STREAM, 0, "\x50\x2a\x4d\x18"), /* a frame to skip, as pzstd writes */
    WRAPPER("bzip2", WRAPPING_STREAM, 4, "1AY&SY"),
    WRAPPER("lz4", WRAPPING_STREAM, 0, "\x04\x22\x4d\x18"),
    WRAPPER("lz4", WRAPPING_STREAM, 0, "\x02\x21\x4c\x18"),
    WRAPPER("lzip", WRAPPING_STREAM, 0, "LZIP\1"),
    WRAPPER("lzma", WRAPPING_STREAM, 0, "\x5d\0\0\x80\0\xff\xff\xff\xff"),
    WRAPPER("rpm", WRAPPING_STREAM, 0, "\xed\xab\xee\xdb"),
    /* AOTriton's: an index and then the code objects, which are found as plain data. */
    {"AKS2", "\3757zXZ\0", WRAPPING_STREAM, 16, 6, 16},
    WRAPPER("Makeself", WRAPPING_FOREIGN, 10, "# This script was generated using Makeself"),
    WRAPPER("RAR", WRAPPING_FOREIGN, 0, "Rar!\x1a\7"),
    WRAPPER("squashfs", WRAPPING_FOREIGN, 0, "hsqs"),
    WRAPPER("cabinet", WRAPPING_FOREIGN, 0, "MSCF\0\0\0\0"),
    WRAPPER("xar", WRAPPING_FOREIGN, 0, "xar!\0"),
    WRAPPER("lzop", WRAPPING_FOREIGN, 0, "\x89LZO\0"),
    WRAPPER("compress", WRAPPING_FOREIGN, 0, "\x1f\x9d\x90"),
};

/* The oldest tar has no magic number, only a header's sum of its bytes, in octal. */
static bool has_tar_checksum(Span span) {
    enum { HEADER = 512, SUM = 148, SUM_SIZE = 8 };
    if (span.size < HEADER || !memchr(span.data + SUM, 0, SUM_SIZE))
        return false;
    uint64_t sum = 0;
    for (unsigned i = 0; i < HEADER; i++)
        sum += i - SUM < SUM_SIZE ? ' ' : span.data[i];
    return sum == g_ascii_strtoull((const char *)span.data + SUM, NULL, 8);
}

const Wrapper *wrapper_of(Span span) {
    for (const Wrapper *next = WRAPPERS; next < WRAPPERS + G_N_ELEMENTS(WRAPPERS); next++)
        if (span_holds(span, next->offset, next->size) &&
            !memcmp(span.data + next->offset, next->magic, next->size))
            return next;
    return has_tar_checksum(span) ? WRAPPERS : NULL;
}

/* Its last record gives the size and the offset of the list of members, which lies just before. */
bool ends_in_zip(Span span, size_t *start) {
    enum { RECORD = 22, LIST_SIZE = 12, LIST_OFFSET = 16 };
    size_t at = span.size - RECORD;
    if (!span_has(span, at, "PK\5\6"))
        return false;
    *start =
        at - number_at(span.data + at + LIST_SIZE, 4) - number_at(span.data + at + LIST_OFFSET, 4);
    *start = span_has(span, *start, ZIP_MAGIC) ? *start : 0;
    return span_has(span, 0, ZIP_MAGIC)
               ? *start
               : at && !span_has(span, 0, ARCHIVE_MAGIC) && !wrapper_of(span);
}

typedef struct Suffixes {
    const char *list; /* each between spaces */
    const char *promise;
    bool is_binding; /* else other content is usual too, as a linker script is in a library's place
                      */
} Suffixes;

static const Suffixes SUFFIXES[] = {
    {" co hsaco ", "an AMDGPU code object", true},
    {" hipfb ", "an offload bundle", true},
    {" kpack ", "a kpack archive", true},
    {" cubin fatbin ", "a CUDA binary", true},
    {" ptx ", "PTX", true},
    {" spv ", "SPIR-V", true},
    {" whl deb rpm conda zip 7z tar tgz txz ", "an archive", true},
    {" so a o obj lib dll exe pyd elf ", "a program or a library", false},
    {" s asm inc h amdgcn bc ", "assembly or bitcode", false},
};

/* What follows the suffix that tells: a library's version, or the mark of compression. */
static bool tells_nothing(const char *suffix) {
    g_autofree char *word = g_strdup_printf(" %s ", suffix);
    return !suffix[strspn(suffix, "0123456789")] ||
           strstr(" gz xz zst bz2 lz4 lz br z zlib ", word);
}

static const Suffixes *suffixes_of(const char *path) {
    const char *slash = strrchr(path, '/');
    g_autofree char *name = g_ascii_strdown(slash ? slash : path, -1);
    for (char *end = name + strlen(name); end > name && end[-1] == ')';)
        *--end = '\0';
    char *dot;
    while ((dot = strrchr(name, '.')) && tells_nothing(dot + 1))
        *dot = '\0';
    g_autofree char *word = dot ? g_strdup_printf(" %s ", dot + 1) : NULL;
    for (size_t i = 0; word && i < G_N_ELEMENTS(SUFFIXES); i++)
        if (strstr(SUFFIXES[i].list, word))
            return &SUFFIXES[i];
    return NULL;
}

bool is_named_like_code(const char *path) {
    return suffixes_of(path);
}

char *input_broken_promise(const Input *input) {
    const Suffixes *suffixes = suffixes_of(input->member);
    /* macOS archives keep each file's attributes beside it, under its name after "._". */
    if (!suffixes || !suffixes->is_binding || span_has(span_of(input), 1, "\5\x16\7"))
        return NULL;
    return g_strdup_printf("is named like %s, but %s", suffixes->promise,
                           g_bytes_get_size(input->bytes) ? "its format is not known" : "is empty");
}

bool walk_pointer(Walk *walk, const Input *input) {
    if (!span_has(span_of(input), 0, "version https://git-lfs.github.com/spec/"))
        return false;
    walk_report(walk, input, suffixes_of(input->member) ? INPUT_REFUSED : INPUT_NO_GPU_CODE,
                "is a Git LFS pointer, not the file itself: run git lfs pull");
    return true;
}
