/* Decodes every code object under some paths, and lists each instruction when it is first met.
 *   distinct PATH...
 * The columns of a line are separated by tabs. They are one of:
 *   + PROCESSOR WAVE ADDRESS WORDS CLASS TEXT   an unknown one comes with the words that follow it
 *   @ NAME                                      the code object of the lines below
 *   ! NAME PROBLEM                              something that could not be decoded
 *   = PROCESSOR WAVE FUNCTIONS INSTRUCTIONS     the totals, at the end */
#include "input/container/code_object.h"
#include "input/machine/machine.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct Bytes {
    uint32_t size;
    uint32_t words[MOST_WORDS];
} Bytes;

/* The code of one processor in one wavefront size. */
typedef struct Tally {
    GHashTable *seen; /* of Bytes */
    uint64_t functions, instructions;
} Tally;

typedef struct Job {
    Decoder decoder;
    Tally (*tallies)[2];
} Job;

static guint hash_bytes(gconstpointer key) {
    const Bytes *bytes = key;
    uint64_t hash = 0;
    for (unsigned i = 0; i < bytes->size / WORD_BYTES; i++)
        hash = (hash + bytes->words[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return hash >> 32;
}

static gboolean same_bytes(gconstpointer a, gconstpointer b) {
    return !memcmp(a, b, sizeof(Bytes));
}

static Bytes bytes_of(const Code *code, uint32_t index) {
    const Instruction *instruction = &code->instructions[index];
    size_t end = index + 1 < code->count ? instruction[1].offset
                                         : instruction->offset + machine_length(code, index);
    Bytes bytes = {0};
    if (!instruction->opcode)
        end = MIN(code->size, instruction->offset + sizeof bytes.words);
    bytes.size = end - instruction->offset;
    memcpy(bytes.words, code->bytes + instruction->offset, bytes.size);
    return bytes;
}

static void show(const Code *code, uint32_t index, const Bytes *bytes, uint64_t start) {
    g_autofree char *text = code_text(code, index);
    printf("+\t%s\t%d\t%" PRIx64 "\t", code->processor->name, code->wave64 ? 64 : 32,
           start + code->instructions[index].offset);
    for (unsigned i = 0; i < bytes->size / WORD_BYTES; i++)
        printf("%08x", GUINT32_FROM_LE(bytes->words[i]));
    printf("\t%s\t%s\n", class_at(code, index)->name, text);
}

static void read_function(Job *job, const Processor *processor, const CodeObject *object,
                          const CodeFunction *function) {
    Code code = {.processor = processor,
                 .wave64 = machine_is_wave64(processor, function->descriptor),
                 .bytes = function->bytes,
                 .size = function->size};
    DecodeResult result = machine_decode(&job->decoder, &code);
    while (result == DECODE_TRUNCATED &&
           code.size + WORD_BYTES <= function->size + function->padding) {
        code.size += WORD_BYTES;
        result = machine_decode(&job->decoder, &code);
    }
    if (result == DECODE_TRUNCATED || result == DECODE_TOO_LARGE)
        printf("!\t%s\tthe function at 0x%" PRIx64 " is cut off or too large\n",
               object->input->name, function->address);
    Tally *tally = &job->tallies[processor - processors][code.wave64];
    if (!tally->seen)
        tally->seen = g_hash_table_new_full(hash_bytes, same_bytes, g_free, NULL);
    tally->functions++;
    tally->instructions += code.count;
    for (uint32_t i = 0; i < code.count; i++) {
        Bytes bytes = bytes_of(&code, i);
        if (g_hash_table_contains(tally->seen, &bytes))
            continue;
        g_hash_table_add(tally->seen, g_memdup2(&bytes, sizeof bytes));
        show(&code, i, &bytes, function->address);
    }
}

static const Processor *processor_of(const CodeObject *object) {
    for (const Processor *next = processors; next < processors + processors_count; next++)
        if (next->elf_machine == object->machine)
            return next;
    return NULL;
}

static void read_object(Job *job, Input *input) {
    g_autofree char *problem = NULL;
    g_autoptr(CodeObject) object = code_object_open(input, &problem);
    const Processor *processor = object ? processor_of(object) : NULL;
    if (!processor) {
        printf("!\t%s\t%s\n", input->name, object ? "unknown processor" : problem);
        return;
    }
    printf("@\t%s\n", input->name);
    for (size_t i = 0; i < object->function_count; i++)
        read_function(job, processor, object, &object->functions[i]);
}

static void visit(Input *input, void *job) {
    if (input->kind == INPUT_COMPRESSED)
        input_expand(input, visit, job);
    else if (input->kind == INPUT_CODE_OBJECT)
        read_object(job, input);
    else if (input->kind == INPUT_REFUSED)
        printf("!\t%s\t%s\n", input->name, input->problem);
}

int main(int argc, char **argv) {
    Job job = {.tallies = g_malloc0_n(processors_count, sizeof *job.tallies)};
    input_walk((const char *const *)argv + 1, argc - 1, visit, &job);
    for (size_t i = 0; i < processors_count; i++) {
        for (unsigned wave64 = 0; wave64 < 2; wave64++) {
            const Tally *tally = &job.tallies[i][wave64];
            if (!tally->seen)
                continue;
            printf("=\t%s\t%d\t%" PRIu64 "\t%" PRIu64 "\n", processors[i].name, wave64 ? 64 : 32,
                   tally->functions, tally->instructions);
            g_hash_table_unref(tally->seen);
        }
    }
    g_free(job.tallies);
    decoder_clear(&job.decoder);
    return 0;
}
