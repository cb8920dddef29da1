#include "ir/cells.h"
#include "ir/ir.h"
#include "target/toolchain.h"

#include <stdlib.h>

enum { DEFAULT_MOST_LANES = 1024 };

/* A load whose result is used only in later blocks may move down to them. */
static void let_loads_sink(IrReader *reader, const RoutineBlock *block,
                           uint32_t (*sunk)[PLAIN_MEASURES]) {
    Routine *routine = reader->routine;
    uint32_t number = routine->blocks->len - 1, last = routine->nodes->len - 1;
    Node *segment = routine_node(routine, last);
    for (Measure measure = 0; measure < PLAIN_MEASURES; measure++) {
        bool is_clear = block->first_node == last &&
                        !segment->most[measure_of(true, measure >= MEASURE_LOCAL_LOADS)];
        uint32_t bytes =
            MIN(segment->sinking[measure] + (is_clear ? sunk[number][measure] : 0), UNBOUNDED);
        for (uint32_t i = 0; i < block->successor_count; i++) {
            uint32_t *into = &sunk[routine_successor(routine, block, i)][measure];
            *into = MAX(*into, bytes);
        }
    }
}

static void read_block(IrReader *reader, LLVMBasicBlockRef source,
                       uint32_t (*sunk)[PLAIN_MEASURES]) {
    Routine *routine = reader->routine;
    RoutineBlock block = {routine->nodes->len, routine->successors->len, 0, 0};
    LLVMValueRef terminator = llvm.GetBasicBlockTerminator(source);
    for (unsigned i = 0; i < llvm.GetNumSuccessors(terminator); i++) {
        LLVMBasicBlockRef next = ir_live_successor(reader, terminator, i);
        if (next)
            g_array_append_val(routine->successors, (uint32_t){ir_block_number(reader, next)});
        block.successor_count += next != NULL;
    }
    routine->fork_count += MAX(block.successor_count, 1) - 1;
    g_array_append_val(routine->blocks, block);
    memcpy(ir_add_node(reader, NODE_SEGMENT)->sunk, sunk[routine->blocks->len - 1], sizeof *sunk);
    for (LLVMValueRef at = llvm.GetFirstInstruction(source); at; at = llvm.GetNextInstruction(at)) {
        ir_read_instruction(reader, at);
        if (reader->tags && !g_hash_table_contains(reader->tags, at))
            ir_give_tag(reader, at, false);
    }
    Node *last = ir_current_segment(reader);
    last->ends_block = true;
    routine->dead_end_count += !block.successor_count && last->kind != NODE_RETURN;
    let_loads_sink(reader, &block, sunk);
}

/* Marks all that can follow a marked node. Twice over, so that a mark reaches the top of its loop.
 */
static void spread(const Routine *routine, bool *is_marked) {
    for (unsigned turn = 0; turn < 2; turn++)
        for (uint32_t i = 0; i < routine->nodes->len; i++)
            for (uint32_t k = 0, next;
                 is_marked[i] && (next = node_successor(routine, i, k)) != NO_NODE; k++)
                is_marked[next] = true;
}

/* Whether it is an acquire of a wider scope than this. */
static bool acquires_beyond(const Intent *intent, ScopeId scope) {
    return intent && cell_acquires(&intent->cell) && intent->cell.scope > scope;
}

/* Whether a work-item can release global memory that another pointer may read: what it has stored,
 * or has acquired from outside its work-group. */
static bool publishes(const Routine *routine) {
    g_autofree bool *is_written = g_new(bool, routine->nodes->len);
    for (uint32_t i = 0; i < routine->nodes->len; i++) {
        const Node *node = routine_node(routine, i);
        is_written[i] = node->most[MEASURE_STORES] > node->unaliased_stores ||
                        (node->most[MEASURE_UPDATES] && node->has_global) ||
                        acquires_beyond(node_intent(routine, node), SCOPE_WORKGROUP);
    }
    spread(routine, is_written);
    FOR_EACH(const Intent, intent, routine->intents) {
        if (!intent->is_reorderable && is_written[intent->node] && cell_releases(&intent->cell))
            return true;
    }
    return routine->totals.has_call || routine->totals.is_opaque;
}

/* A work-group runs one kernel, so an acquire within it brings only what that kernel publishes. */
static void mark_acquired(Routine *routine) {
    ScopeId widest_idle = publishes(routine) ? SCOPE_WAVEFRONT : SCOPE_WORKGROUP;
    g_autofree bool *is_acquired = g_new0(bool, routine->nodes->len);
    FOR_EACH(const Intent, intent, routine->intents) {
        is_acquired[intent->node] |= !intent->is_reorderable &&
                                     acquires_beyond(intent, widest_idle) &&
                                     cell_ordered_measures(&intent->cell) >> MEASURE_LOADS & 1;
    }
    spread(routine, is_acquired);
    for (uint32_t i = 0; i < routine->nodes->len; i++)
        routine_node(routine, i)->is_acquired = is_acquired[i];
}

/* Twice over, as in `spread`. */
static void mark_before_acquires(Routine *routine) {
    for (unsigned turn = 0; routine->totals.has_fence && turn < 2; turn++)
        for (uint32_t i = routine->nodes->len; i--;)
            for (uint32_t k = 0, next; (next = node_successor(routine, i, k)) != NO_NODE; k++) {
                const Node *after = routine_node(routine, next);
                routine_node(routine, i)->precedes_acquire |=
                    after->precedes_acquire || (after->kind == NODE_FENCE &&
                                                cell_acquires(&node_intent(routine, after)->cell));
            }
}

/* NULL when the function lacks it. */
static const char *attribute_of(const IrReader *reader, const char *name) {
    LLVMAttributeRef attribute = llvm.GetStringAttributeAtIndex(
        reader->function, LLVMAttributeFunctionIndex, name, strlen(name));
    unsigned length;
    const char *value = attribute ? llvm.GetStringAttributeValue(attribute, &length) : NULL;
    return value ? g_string_chunk_insert_len(reader->program->strings, value, length) : NULL;
}

static Routine *routine_new(const IrReader *reader) {
    const char *name = llvm_name(reader->function);
    const char *sizes = attribute_of(reader, group_sizes_attribute);
    const char *comma = sizes ? strchr(sizes, ',') : NULL;
    Routine routine = {/* A first byte of 1 asks that the name be taken as it is. */
                       .name = g_string_chunk_insert(reader->program->strings, name + (*name == 1)),
                       .processor = attribute_of(reader, "target-cpu"),
                       .features = attribute_of(reader, "target-features"),
                       .nodes = g_array_new(FALSE, FALSE, sizeof(Node)),
                       .intents = g_array_new(FALSE, FALSE, sizeof(Intent)),
                       .blocks = g_array_new(FALSE, FALSE, sizeof(RoutineBlock)),
                       .successors = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                       .inputs = g_array_new(FALSE, FALSE, sizeof(TestInput)),
                       .async_steps = g_array_new(FALSE, FALSE, sizeof(AsyncStep)),
                       .most_lanes =
                           comma ? MAX(strtoul(comma + 1, NULL, 10), 1) : DEFAULT_MOST_LANES};
    return g_memdup2(&routine, sizeof routine);
}

static void routine_free(gpointer data) {
    g_autofree Routine *routine = data;
    g_array_unref(routine->nodes);
    g_array_unref(routine->intents);
    g_array_unref(routine->blocks);
    g_array_unref(routine->successors);
    g_array_unref(routine->inputs);
    g_array_unref(routine->async_steps);
}

static void read_function(IrReader reader, LLVMValueRef function) {
    g_autoptr(GPtrArray) blocks = reader.blocks = g_ptr_array_new();
    g_autoptr(GHashTable) numbers G_GNUC_UNUSED = reader.numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) divergent G_GNUC_UNUSED = reader.divergent = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) addresses G_GNUC_UNUSED = reader.addresses = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) decided G_GNUC_UNUSED = reader.decided = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) needed G_GNUC_UNUSED = reader.needed = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) accesses G_GNUC_UNUSED = reader.accesses =
        g_array_new(FALSE, FALSE, sizeof(IrAccess));
    unsigned convention = llvm.GetFunctionCallConv(function);
    reader.function = function;
    reader.is_kernel = convention == LLVMAMDGPUKERNELCallConv ||
                       convention == LLVMSPIRKERNELCallConv || convention == LLVMPTXKernelCallConv;
    reader.is_unoptimised = llvm_has_attribute(function, LLVMAttributeFunctionIndex, "optnone");
    unsigned index = 1;
    for (LLVMValueRef at = llvm.GetFirstParam(function); at; at = llvm.GetNextParam(at))
        reader.has_unaliased |= llvm_has_attribute(function, index++, "noalias");
    Routine *routine = reader.routine = routine_new(&reader);
    ir_order_blocks(&reader);
    ir_find_needed(&reader);
    g_autofree void *sunk = g_malloc0_n(blocks->len, sizeof(uint32_t[PLAIN_MEASURES]));
    for (unsigned i = 0; i < blocks->len; i++)
        read_block(&reader, blocks->pdata[i], sunk);
    ir_finish_copies(&reader);
    if (!routine->intents->len) {
        g_hash_table_insert(reader.program->by_name, (gpointer)routine->name, NULL);
        routine_free(routine);
        return;
    }
    FOR_EACH(const Node, node, routine->nodes) {
        totals_add(&routine->totals, node);
    }
    mark_acquired(routine);
    mark_before_acquires(routine);
    ir_choose_tests(&reader);
    ir_find_addresses(&reader);
    ir_find_mergeable(&reader);
    g_ptr_array_add(reader.program->routines, routine);
    g_hash_table_insert(reader.program->by_name, (gpointer)routine->name, routine);
}

static void read_module(Program *program, LLVMModuleRef module, GBytes *bytes, Reading reading) {
    LLVMContextRef context = llvm.GetModuleContext(module);
    unsigned scope_ids[2 * SCOPE_COUNT];
    g_autoptr(GHashTable) intrinsics = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) tags = reading.tags ? g_hash_table_new(NULL, NULL) : NULL;
    g_autoptr(GHashTable) paths = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) text_lines = reading.is_source ? ir_text_lines(module, bytes) : NULL;
    if (tags)
        program->tags =
            g_array_set_size(g_array_new(FALSE, TRUE, sizeof(SourcePlace)), UNTAGGED_LINE + 1);
    for (unsigned i = 0; i < 2 * SCOPE_COUNT; i++) {
        const char *name = i % 2 ? scopes[i / 2].one_as_syncscope : scopes[i / 2].syncscope;
        const Qualifier *own = program->dialect && !(i % 2)
                                   ? dialect_qualifier(program->dialect, QUALIFIES_SCOPE, i / 2)
                                   : NULL;
        name = own && own->syncscope ? own->syncscope : name;
        scope_ids[i] = llvm.GetSyncScopeID(context, name ? name : "", name ? strlen(name) : 0);
    }
    IrReader reader = {program,
                       module,
                       scope_ids,
                       intrinsics,
                       .tags = tags,
                       .paths = paths,
                       .text_lines = text_lines};
    reader.nontemporal = llvm.GetMDKindIDInContext(context, LLVM_TEXT("nontemporal"));
    reader.last_use =
        llvm.GetMDKindIDInContext(context, last_use_metadata, strlen(last_use_metadata));
    reader.invariant = llvm.GetMDKindIDInContext(context, LLVM_TEXT("invariant.load"));
    reader.relaxations = llvm.GetMDKindIDInContext(context, LLVM_TEXT("mmra"));
    for (LLVMValueRef at = llvm.GetFirstFunction(module); at; at = llvm.GetNextFunction(at))
        if (!llvm.IsDeclaration(at) && llvm.GetLinkage(at) != LLVMAvailableExternallyLinkage)
            read_function(reader, at);
    program->tagged = tags ? ir_tag(module, tags) : NULL;
}

static bool is_for_amdgpu(const char *triple) {
    g_autofree char *architecture = g_strndup(triple, strcspn(triple, "-"));
    return !*triple || name_meaning(ir_names_table, architecture) == MEANS_ARCHITECTURE;
}

/* Triples of one family differ from the number of bits on. */
static const Dialect *dialect_for(const char *triple) {
    for (unsigned i = 0; i < virtual_processors_count; i++) {
        const char *own = processor_architecture(&virtual_processors[i])->triple;
        if (!strncmp(triple, own, strcspn(own, G_CSET_DIGITS)))
            return dialect_of(&virtual_processors[i]);
    }
    return NULL;
}

Program *program_read(const char *name, GBytes *bytes, Reading reading, char **problem) {
    LLVMModuleRef module = ir_parse(name, bytes, problem);
    if (!module)
        return NULL;
    Program *program = g_new(Program, 1);
    *program = (Program){g_strdup(name), g_ptr_array_new_with_free_func(routine_free),
                         g_hash_table_new(g_str_hash, g_str_equal),
                         .strings = g_string_chunk_new(1 << 10)};
    const char *triple = g_string_chunk_insert(program->strings, llvm.GetTarget(module));
    program->triple = triple;
    program->dialect = *triple ? dialect_for(triple) : reading.dialect;
    program->processor =
        dialect_of(reading.processor) == program->dialect ? reading.processor : NULL;
    if (!program->dialect && !is_for_amdgpu(triple))
        program->unfit = g_strdup_printf("%s: the IR is for %s, not for %s", name, triple,
                                         amdgpu_architecture()->triple);
    else if (!llvm.GetFirstFunction(module))
        program->unfit = g_strdup_printf("%s: the IR holds no function", name);
    else
        read_module(program, module, bytes, reading);
    llvm.ContextDispose(llvm.GetModuleContext(module));
    return program;
}

void program_free(Program *program) {
    g_free(program->name);
    g_free(program->unfit);
    g_clear_pointer(&program->tags, g_array_unref);
    g_ptr_array_unref(program->routines);
    g_hash_table_unref(program->by_name);
    g_string_chunk_free(program->strings);
    if (program->tagged)
        g_string_free(program->tagged, TRUE);
    g_free(program);
}
