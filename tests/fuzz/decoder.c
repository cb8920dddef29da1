/* Machine code, after a line that names its processor. */
#include "drive.h"

#include <elf.h>

/* The rules read only some instructions in full, so each is printed and taken apart here. */
static void read_every_instruction(const Processor *processor, bool wave64, const uint8_t *data,
                                   size_t size) {
    g_auto(Decoder) decoder = {0};
    Code code = {.processor = processor, .wave64 = wave64, .bytes = data, .size = size};
    machine_decode(&decoder, &code);
    for (uint32_t i = 0; i < code.count; i++) {
        Operands operands;
        code.reader->read_operands(&code, i, &operands);
        g_free(code_text(&code, i));
    }
}

/* The least code object: one executable segment, which ends where the data does. */
static void drive_as_object(const Processor *processor, const uint8_t *data, size_t size) {
    struct {
        Elf64_Ehdr file;
        Elf64_Phdr segment;
    } head = {{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
               .e_type = ET_DYN,
               .e_machine = EM_AMDGPU,
               .e_flags = processor->elf_machine,
               .e_phoff = sizeof head.file,
               .e_phentsize = sizeof head.segment,
               .e_phnum = 1},
              {.p_type = PT_LOAD, .p_flags = PF_X, .p_offset = sizeof head, .p_filesz = size}};
    g_autofree uint8_t *object = g_malloc(sizeof head + size);
    memcpy(object, &head, sizeof head);
    memcpy(object + sizeof head, data, size);
    drive_bytes(object, sizeof head + size, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const Processor *processor = take_processor_line(&data, &size);
    if (!processor || dialect_of(processor))
        return -1;
    read_every_instruction(processor, true, data, size);
    read_every_instruction(processor, machine_is_wave64(processor, NULL), data, size);
    drive_as_object(processor, data, size);
    return 0;
}
