/* Shows what the readers make of their input, one line for each instruction, in tab-separated
 * columns: offset, length, class, bits, counts or target, operands, text.
 *   decode PROCESSOR WAVE hex FILE    each line of FILE is one function, in hexadecimal bytes
 *   decode PROCESSOR WAVE text FILE   assembly
 *   decode PROCESSOR WAVE object FILE every code object for that processor
 *   decode PROCESSOR WAVE speed FILE  the same, but it prints only counts and CPU times
 * WAVE is for functions with no kernel descriptor. With one more word, no jump is followed.
 * A line that begins with = ends a function, and one with > is a call or a tail call. */
#include "input/assembly.h"
#include "input/container/code_object.h"
#include "input/machine/machine.h"

#include <stdio.h>
#include <time.h>

typedef struct Job {
    const Processor *processor;
    bool wave64, timed, follows_jumps;
    Decoder decoder;
    uint64_t instructions, faults;
    double decoding, reading;
} Job;

static void show_operands(const Code *code, uint32_t index) {
    static const char letters[] = "rwlhiac";
    Operands operands;
    if (!code->reader->read_operands(code, index, &operands)) {
        printf("unreadable");
        return;
    }
    for (unsigned i = 0; i < operands.count; i++) {
        const Operand *operand = &operands.list[i];
        printf("%s%d+%u:", i && i == operands.second_half ? ":: " : "", operand->value,
               operand->count);
        for (unsigned bit = 0; letters[bit]; bit++)
            if (operand->flags >> bit & 1)
                putchar(letters[bit]);
        printf("%u ", operand->window);
    }
    printf("offsets=%d,%d%s alu=%u,%u", operands.offsets[0], operands.offsets[1],
           operands.offset_unknown ? "?" : "", operands.alu_operation, operands.second_operation);
}

static void show_counts_or_target(const Code *code, uint32_t index) {
    const Instruction *instruction = &code->instructions[index];
    Effect effect = class_at(code, index)->effect;
    for (unsigned i = 0; effect == EFFECT_WAIT && i < code->isa->counter_count; i++)
        if (instruction->counts[i] != NO_WAIT)
            printf("%s(%u)", code->isa->counters[i].name, instruction->counts[i]);
    if (effect >= EFFECT_JUMP && effect <= EFFECT_INDIRECT && instruction->target != NO_INSTRUCTION)
        printf("%u", instruction->target);
}

static void show(const Code *code, bool is_machine_code) {
    for (uint32_t i = 0; i < code->count; i++) {
        g_autofree char *text = code_text(code, i);
        printf("%u\t%u\t%s\t%u\t", code->instructions[i].offset,
               is_machine_code ? machine_length(code, i) : 0, class_at(code, i)->name,
               code->instructions[i].bits);
        show_counts_or_target(code, i);
        putchar('\t');
        show_operands(code, i);
        printf("\t%s\n", text);
    }
}

static void decode_and_show(Job *job, Code *code, const char *name) {
    static const char *const results[] = {"whole", "unknown", "truncated", "too-large"};
    DecodeResult result = machine_decode(&job->decoder, code);
    g_auto(Copies) copies = {0};
    if (job->follows_jumps)
        machine_follow_jumps(&job->decoder, code, NULL, &copies);
    show(code, true);
    for (guint i = 0; job->follows_jumps && i < job->decoder.transfers->len; i++) {
        const Transfer *transfer = &g_array_index(job->decoder.transfers, Transfer, i);
        printf("> %u to %" G_GINT64_FORMAT " base %u literal %u%s\n", transfer->instruction,
               transfer->destination, transfer->base, transfer->literal,
               transfer->through_table ? " table" : "");
    }
    printf("= %s %d %s\n", results[result], result == DECODE_WHOLE ? -1 : (int)job->decoder.fault,
           name);
}

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static Code code_of(const Job *job, const CodeFunction *function) {
    return (Code){.processor = job->processor,
                  .wave64 = function->descriptor
                                ? machine_is_wave64(job->processor, function->descriptor)
                                : job->wave64,
                  .bytes = function->bytes,
                  .size = function->size};
}

static double time_pass(Job *job, const CodeObject *object, bool with_operands) {
    double start = cpu_seconds();
    for (size_t i = 0; i < object->function_count; i++) {
        Code code = code_of(job, &object->functions[i]);
        DecodeResult result = machine_decode(&job->decoder, &code);
        Operands operands;
        for (uint32_t index = 0; with_operands && index < code.count; index++)
            code.reader->read_operands(&code, index, &operands);
        job->instructions += with_operands ? code.count : 0;
        job->faults += with_operands && result != DECODE_WHOLE;
    }
    return cpu_seconds() - start;
}

static void read_object(Job *job, const CodeObject *object) {
    if (job->timed) {
        job->reading += time_pass(job, object, true);
        job->decoding += time_pass(job, object, false);
        return;
    }
    for (size_t i = 0; i < object->function_count; i++) {
        Code code = code_of(job, &object->functions[i]);
        decode_and_show(job, &code, object->functions[i].name ? object->functions[i].name : "");
    }
}

static void visit(Input *input, void *context) {
    Job *job = context;
    g_autofree char *problem = NULL;
    if (input->kind == INPUT_COMPRESSED)
        input_expand(input, visit, job);
    if (input->kind != INPUT_CODE_OBJECT)
        return;
    g_autoptr(CodeObject) object = code_object_open(input, &problem);
    if (object && object->machine == job->processor->elf_machine)
        read_object(job, object);
}

static void read_objects(Job *job, const char *path) {
    input_walk(&path, 1, visit, job);
    if (job->timed)
        printf("%" G_GUINT64_FORMAT " instructions, %" G_GUINT64_FORMAT
               " functions with faults; %.3f s to decode, %.3f s with all operands\n",
               job->instructions, job->faults, job->decoding, job->reading);
}

/* Each function gets a block of its own size, so that a sanitizer sees any read past its end. */
static void read_hex(Job *job, const char *text) {
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        size_t size = (size_t)(end - text) / 2;
        g_autofree uint8_t *bytes = g_malloc(size);
        for (size_t i = 0; i < size; i++)
            bytes[i] =
                g_ascii_xdigit_value(text[2 * i]) * 16 + g_ascii_xdigit_value(text[2 * i + 1]);
        Code code = {
            .processor = job->processor, .wave64 = job->wave64, .bytes = bytes, .size = size};
        decode_and_show(job, &code, "");
    }
}

static void read_text(const Job *job, const char *text, size_t size) {
    g_autoptr(Listing) listing = listing_read(text, size);
    g_autoptr(GArray) buffer = g_array_new(FALSE, FALSE, sizeof(Instruction));
    if (listing->refusal)
        printf("= refused %u %s\n", listing->refusal_line, listing->refusal);
    for (guint i = 0; i < listing->functions->len; i++) {
        const ListedFunction *function = listing_function(listing, i);
        Code code = assembly_read_function(listing, function, job->processor, buffer);
        code.wave64 = code.is_kernel ? code.wave64 : job->wave64;
        g_auto(Copies) copies = {0};
        if (job->follows_jumps)
            assembly_follow_jumps(listing, function, &code, &copies);
        show(&code, false);
        printf("= whole -1 %.*s\n", (int)text_length(function->name), function->name.at);
    }
}

int main(int argc, char **argv) {
    Job job = {.processor = argc >= 5 ? processor_named(argv[1]) : NULL,
               .follows_jumps = argc == 5};
    if (!job.processor)
        return 2;
    job.wave64 = encoding_uses_wave64(job.processor->encoding, !strcmp(argv[2], "64"));
    job.timed = !strcmp(argv[3], "speed");
    g_autofree char *text = NULL;
    gsize size;
    if (job.timed || !strcmp(argv[3], "object"))
        read_objects(&job, argv[4]);
    else if (!g_file_get_contents(argv[4], &text, &size, NULL))
        return 2;
    else if (!strcmp(argv[3], "hex"))
        read_hex(&job, text);
    else
        read_text(&job, text, size);
    decoder_clear(&job.decoder);
    return 0;
}
