/* Probes as LLVM IR.
 *
 * Every operand comes out of inline assembly in a vector register. That makes pointers divergent,
 * so no access turns scalar or is merged across lanes, and it leaves no argument load outstanding.
 * The markers have side effects, which keeps accesses on their side of them; a memory clobber
 * would add nothing and doubles llc's time. Pointers are typed: LLVM 14 and older need that, and
 * newer ones still read it. */
#include "conform/source.h"
#include "ir/names.h"

#define SHARED_OPERANDS "{i32 addrspace(1)*, i32 addrspace(3)*, i32, float}"

static void append_order(GString *ir, const Cell *cell, const char *syncscope) {
    if (cell->ordering == ORDERING_NONE)
        return;
    if (syncscope)
        g_string_append_printf(ir, " syncscope(\"%s\")", syncscope);
    g_string_append_printf(ir, " %s", ordering_names[cell->ordering]);
    if (cell->failure != ORDERING_NONE)
        g_string_append_printf(ir, " %s", ordering_names[cell->failure]);
}

/* A fence's space goes under every key of ir-names.csv, the oldest first, since each release
 * ignores all but its own. */
static void append_tags(GString *ir, const Cell *cell) {
    const CellForm *form = &cell_forms[cell->form];
    const char *tag = cell->operation == OPERATION_FENCE ? spaces[cell->space].fence_tag : NULL;
    if (!tag && !form->tag_key)
        return;
    gssize start = (gssize)g_string_append(ir, ", !mmra !{")->len;
    if (form->tag_key)
        g_string_append_printf(ir, "!{!\"%s\", !\"%s\"}", form->tag_key, form->tag_value);
    for (const NameRow *row = ir_names_table; tag && row->pattern; row++) {
        g_autofree char *pair = g_strdup_printf("!{!\"%s\", !\"%s\"}%s", row->pattern, tag,
                                                ir->len > (gsize)start ? ", " : "");
        g_string_insert(ir, start, row->meaning == MEANS_FENCE_TAG ? pair : "");
    }
    g_string_append_c(ir, '}');
}

/* It is not declared, so a compiler that lacks it says so. */
static void append_intrinsic(GString *ir, const Cell *cell, const char *pointer) {
    const CellForm *form = &cell_forms[cell->form];
    const char *syncscope = cell_syncscope(cell);
    g_autofree char *type = g_strdup_printf("<%u x i32>", form->words);
    bool stores = cell->operation == OPERATION_STORE;
    if (stores)
        g_string_append_printf(
            ir, "  %%words = insertelement %s zeroinitializer, i32 %%value, i32 0\n  call void",
            type);
    else
        g_string_append_printf(ir, "  %%result = call %s", type);
    g_string_append_printf(ir, " @%s.p%u(%s %%p, ", form->intrinsic, spaces[cell->space].number,
                           pointer);
    if (stores)
        g_string_append_printf(ir, "%s %%words, ", type);
    g_string_append_printf(ir, "metadata !{!\"%s\"})\n", syncscope ? syncscope : "");
}

void append_ir_operation(GString *ir, const Cell *cell, const char *pointer,
                         const char *syncscope) {
    if (cell_forms[cell->form].intrinsic)
        return append_intrinsic(ir, cell, pointer);
    const char *kind = cell->ordering != ORDERING_NONE ? "atomic "
                       : cell->is_volatile             ? "volatile "
                                                       : "";
    switch (cell->operation) {
    case OPERATION_LOAD:
        g_string_append_printf(ir, "  %%result = load %si32, %s %%p", kind, pointer);
        break;
    case OPERATION_STORE:
        g_string_append_printf(ir, "  store %si32 %%value, %s %%p", kind, pointer);
        break;
    case OPERATION_ATOMICRMW:
        g_string_append_printf(ir, "  %%result = atomicrmw add %s %%p, i32 %%value", pointer);
        break;
    case OPERATION_CMPXCHG:
        g_string_append_printf(ir, "  %%pair = cmpxchg %s %%p, i32 0, i32 %%value", pointer);
        break;
    default:
        g_string_append(ir, "  fence");
    }
    append_order(ir, cell, syncscope);
    if (cell->operation != OPERATION_FENCE)
        g_string_append(ir, cell->nontemporal ? ", align 4, !nontemporal !{i32 1}" : ", align 4");
    append_tags(ir, cell);
    g_string_append(ir, cell->operation == OPERATION_CMPXCHG
                            ? "\n  %result = extractvalue {i32, i1} %pair, 0\n"
                            : "\n");
}

static void append_loads(GString *ir, const Profile *profile, GString *uses) {
    for (unsigned i = 0; i < probe_loads_count; i++) {
        if (!(profile->probe_loads >> i & 1))
            continue;
        g_string_append_printf(ir, "  %%earlier%u = %s\n", i, probe_loads[i].statement);
        if (probe_loads[i].result)
            g_string_append_printf(uses, "  call void asm sideeffect \"\", \"v\"(%s %%earlier%u)\n",
                                   probe_loads[i].result, i);
    }
}

static bool ends_with_access(const Profile *profile, const Cell *cell) {
    const Sequence *sequence = sequence_of(profile, cell);
    return sequence_step(profile, sequence, sequence->step_count - 1)->action == ACTION_ACCESS;
}

static void append_attributes(GString *ir, const Target *target, unsigned level) {
    g_string_append(ir, "() nounwind ");
    if (target->stands_alone && !level)
        g_string_append(ir, "noinline optnone ");
    if (target->mode->attribute)
        g_string_append_printf(ir, "\"%s\" ", target->mode->attribute);
    if (target->stands_alone && target->mode->feature)
        g_string_append_printf(ir, "\"target-features\"=\"%s\" ", target->mode->feature);
}

static void append_cell(GString *ir, const Target *target, const Probe *probe) {
    const Cell *cell = probe->cell;
    const char *marker = target->profile->isa->marker;
    g_autofree char *pointer = g_strdup_printf("i32 addrspace(%u)*", spaces[cell->space].number);
    g_autoptr(GString) uses = g_string_new(NULL);

    unsigned words = cell_forms[cell->form].words;
    g_autofree char *use = words ? g_strdup_printf("\"v\"(<%u x i32> %%result)", words)
                                 : g_strdup("\"v\"(i32 %result)");
    if (probe->is_loaded)
        append_loads(ir, target->profile, uses);
    g_string_append_printf(ir, "  %%p = call %s asm sideeffect \"%s %d\", \"=&v\"()\n", pointer,
                           marker, MARKER_BEGIN);
    append_ir_operation(ir, cell, pointer, cell_syncscope(cell));

    /* A result is used last, since the wait for its register would hide a missing one. Where no
     * wait is due the end marker uses it, which keeps a load of constant memory from sinking. */
    bool has_result = cell->operation == OPERATION_LOAD || cell->returns;
    bool marker_uses_result = has_result && ends_with_access(target->profile, cell);
    g_string_append_printf(ir, "  call void asm sideeffect \"%s %d\", %s\n", marker, MARKER_END,
                           marker_uses_result ? use : "\"\"()");
    if (has_result && !marker_uses_result)
        g_string_append_printf(uses, "  call void asm sideeffect \"\", %s\n", use);

    /* The access that every trailing step has to come before. */
    g_string_append(ir, cell->is_volatile
                            ? "  store volatile i32 %value, i32 addrspace(1)* %global\n"
                            : "  %later = atomicrmw add i32 addrspace(1)* %global, "
                              "i32 %value monotonic\n");
    g_string_append(ir, uses->str);
}

static void append_probe(GString *ir, const Target *target, const Probe *probe,
                         const char *symbol) {
    g_string_append_printf(ir, "define %svoid @%s", probe->is_kernel ? "amdgpu_kernel " : "",
                           symbol);
    append_attributes(ir, target, probe->level);
    g_string_append(ir, "{\n"
                        "  %in = call " SHARED_OPERANDS " asm sideeffect \"\", \"=v,=v,=v,=v\"()\n"
                        "  %global = extractvalue " SHARED_OPERANDS " %in, 0\n"
                        "  %local = extractvalue " SHARED_OPERANDS " %in, 1\n"
                        "  %value = extractvalue " SHARED_OPERANDS " %in, 2\n"
                        "  %real = extractvalue " SHARED_OPERANDS " %in, 3\n");
    (probe->cell ? append_cell : append_marks)(ir, target, probe);
    g_string_append(ir, "  ret void\n}\n\n");
}

GString *probes_as_ir(const Target *target, const Probe *probes, size_t count) {
    GString *ir = g_string_new(NULL);
    if (target->stands_alone)
        g_string_append_printf(ir, "target triple = \"%s\"\n\n", target->architecture->triple);
    if (!count || target->stands_alone) {
        append_attributes(g_string_append(ir, "define amdgpu_kernel void @empty"), target, 2);
        g_string_append(ir, "{\n  ret void\n}\n");
    }
    bool any_loaded = false;
    append_probes(ir, target, probes, count, append_probe);
    for (size_t i = 0; i < count; i++)
        any_loaded |= probes[i].is_loaded;
    for (unsigned i = 0; any_loaded && i < probe_loads_count; i++)
        if (target->profile->probe_loads >> i & 1 && probe_loads[i].declaration)
            g_string_append_printf(ir, "%s\n", probe_loads[i].declaration);
    return ir;
}
