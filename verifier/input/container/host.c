/* ELF files that are no AMDGPU code objects: host programs, libraries and objects, and cubins. */
#include "input/container/image.h"

/* nvcc -rdc links its cubins into one, and keeps the PTX that they came from in another section. */
static void mark_relocatable_ptx(char **key, const Input *host) {
    g_free(*key);
    *key = g_strconcat("relocatable PTX:", host->member, NULL);
}

/* Says false if the section's name does not mark it as a row of bundles. */
static bool walk_bundle_section(Walk *walk, Input *contents, const char *name) {
    if (!strcmp(name, ".nv_fatbin"))
        mark_relocatable_ptx(&contents->needs, contents);
    else if (!strcmp(name, "__nv_relfatbin"))
        mark_relocatable_ptx(&contents->provides, contents);
    else if (strcmp(name, ".hip_fatbin") != 0 && !g_str_has_prefix(name, ".llvm.offloading"))
        return false;
    walk_bundles(walk, contents);
    return true;
}

static void walk_section(Walk *walk, const Input *host, const Section *section) {
    uint64_t offset = section->header.sh_offset, size = section->header.sh_size;
    if (g_str_has_prefix(section->name, BUNDLE_MAGIC)) {
        walk_entry(walk, host, offset, size, section->name + strlen(BUNDLE_MAGIC));
        return;
    }
    if (!size || !walk_spend(walk, host, size))
        return;
    g_autoptr(Input) contents = input_part(host, offset, size, NULL);
    if (!strcmp(section->name, ".rocm_kpack_ref"))
        walk_kpack_marker(walk, contents);
    else if (!walk_bundle_section(walk, contents, section->name) &&
             section->header.sh_type == SHT_PROGBITS && !g_str_has_prefix(section->name, ".debug"))
        walk_embedded(walk, contents);
}

void walk_host_file(Walk *walk, const Input *host) {
    g_auto(ElfFile) file;
    if (elf_file_open(&file, host) && !file.section_count && file.header.e_type != ET_CORE)
        walk_embedded(walk, host);
    for (size_t index = 1; index < file.section_count; index++) {
        Section section;
        if (elf_file_section(&file, index, &section))
            walk_section(walk, host, &section);
    }
    if (file.problem)
        walk_report(walk, host, INPUT_REFUSED, file.problem);
}

/* nvcc links a cubin with no code into every program. */
void walk_cubin(Walk *walk, Input *cubin) {
    g_auto(ElfFile) file;
    bool has_code = !elf_file_open(&file, cubin) || !file.section_count;
    for (size_t index = 1; !has_code && index < file.section_count; index++) {
        Section section;
        has_code = !elf_file_section(&file, index, &section) ||
                   (section.header.sh_flags & SHF_EXECINSTR && section.header.sh_size);
    }
    cubin->platform = PLATFORM_NVIDIA;
    if (has_code)
        walk_report(walk, cubin, INPUT_UNREADABLE,
                    "holds a cubin, NVIDIA's machine code, which is not read: check its PTX");
}
