/* Host executables, libraries and objects, with GPU code in sections that clang names. */
#include "input/container/elf_file.h"

static void walk_section(Walk *walk, const Input *host, const Section *section) {
    uint64_t offset = section->header.sh_offset, size = section->header.sh_size;
    if (g_str_has_prefix(section->name, BUNDLE_MAGIC)) {
        walk_entry(walk, host, offset, size, section->name + strlen(BUNDLE_MAGIC));
    } else if (strcmp(section->name, ".hip_fatbin") == 0 ||
               g_str_has_prefix(section->name, ".llvm.offloading")) {
        g_autoptr(Input) bundles = input_part(host, offset, size, NULL);
        if (walk_spend(walk, bundles, size))
            walk_bundles(walk, bundles);
    }
}

void walk_host_file(Walk *walk, const Input *host) {
    g_auto(ElfFile) file;
    if (elf_file_open(&file, host) && !file.section_count && file.header.e_type != ET_CORE)
        elf_file_refuse(&file, 0, "a host file needs section headers to show where GPU code is");
    for (size_t index = 1; index < file.section_count; index++) {
        Section section;
        if (elf_file_section(&file, index, &section))
            walk_section(walk, host, &section);
    }
    if (file.problem)
        walk_report(walk, host, INPUT_REFUSED, file.problem);
}
