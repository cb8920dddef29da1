/* Where the user wrote an instruction: by its debug location, or else by its place in the text of
 * the IR. LLVM keeps no such places, but it keeps the order, so lines are counted. */
#include "ir/ir.h"

static const char *path_of(const IrReader *reader, LLVMMetadataRef file) {
    const char *known = g_hash_table_lookup(reader->paths, file);
    if (known)
        return known;
    unsigned length = 0;
    const char *text = llvm.DIFileGetDirectory(file, &length);
    g_autofree char *folder = g_strndup(text, length);
    text = llvm.DIFileGetFilename(file, &length);
    g_autofree char *name = g_strndup(length ? text : "", length),
                    *path = source_path(folder, name);
    char *kept = g_string_chunk_insert(reader->program->strings, path);
    g_hash_table_insert(reader->paths, file, kept);
    return kept;
}

/* The second operand of a block is the scope around it. */
static LLVMMetadataRef subprogram_of(const IrReader *reader, LLVMMetadataRef location) {
    LLVMMetadataRef scope = llvm.DILocationGetScope(location);
    while (llvm.GetMetadataKind(scope) != LLVMDISubprogramMetadataKind)
        scope = llvm.ValueAsMetadata(
            llvm.GetOperand(llvm.MetadataAsValue(llvm.GetModuleContext(reader->module), scope), 1));
    return scope;
}

/* A stub and the body that it calls are two functions with one declaration. */
static bool is_from_stub(const IrReader *reader, LLVMMetadataRef location, LLVMMetadataRef call) {
    LLVMMetadataRef body = subprogram_of(reader, location), caller = subprogram_of(reader, call);
    return body != caller && llvm.DISubprogramGetLine(body) &&
           llvm.DISubprogramGetLine(body) == llvm.DISubprogramGetLine(caller) &&
           llvm.DIScopeGetFile(body) == llvm.DIScopeGetFile(caller);
}

SourcePlace ir_source_of(const IrReader *reader, LLVMValueRef instruction) {
    LLVMMetadataRef location = llvm.InstructionGetDebugLoc(instruction);
    SourcePlace source = {0};
    for (unsigned depth = 0; location && depth < UINT16_MAX; depth++) {
        LLVMMetadataRef file = llvm.DIScopeGetFile(llvm.DILocationGetScope(location));
        if (file && llvm.DILocationGetLine(location) && *path_of(reader, file))
            source = (SourcePlace){path_of(reader, file), llvm.DILocationGetLine(location)};
        LLVMMetadataRef call = llvm.DILocationGetInlinedAt(location);
        location = call && !is_from_stub(reader, location, call) ? call : NULL;
    }
    if (source.file || !reader->text_lines || llvm.GetSubprogram(reader->function))
        return source;
    uint32_t line = GPOINTER_TO_UINT(g_hash_table_lookup(reader->text_lines, instruction));
    return (SourcePlace){line ? reader->program->name : NULL, line};
}

uint32_t ir_give_tag(IrReader *reader, LLVMValueRef instruction, bool is_its_own) {
    GArray *tags = reader->program->tags;
    SourcePlace source = ir_source_of(reader, instruction);
    /* What the compiler added goes with the instruction before it. */
    source = source.file ? source : reader->last_source;
    if (is_its_own || !reader->last_tag || source.file != reader->last_source.file ||
        source.line != reader->last_source.line)
        g_array_append_val(tags, source);
    uint32_t tag = is_its_own || source.file ? tags->len - 1 : UNTAGGED_LINE;
    reader->last_source = source;
    reader->last_tag = is_its_own ? 0 : tag;
    g_hash_table_insert(reader->tags, instruction, GUINT_TO_POINTER(tag));
    return tag;
}

/* Whether a line of a function's body starts an instruction. The cases of a switch, a label, a
 * comment and a debug record do not. */
static bool starts_instruction(const char *line) {
    const char *after_word = line + strcspn(line, " \t;");
    if (after_word > line && after_word[-1] == ':')
        line = after_word + strspn(after_word, " \t");
    return *line && !strchr(";#][{!", *line) && !(*line == 'i' && g_ascii_isdigit(line[1]));
}

/* `lines` has that of its header, and then one for each instruction. If the count shows that
 * something was misread, or that LLVM rewrote it, all stand at the header. */
static void assign_lines(LLVMValueRef function, const GArray *lines, GHashTable *by_instruction) {
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (LLVMBasicBlockRef block = llvm.GetFirstBasicBlock(function); block;
         block = llvm.GetNextBasicBlock(block))
        for (LLVMValueRef at = llvm.GetFirstInstruction(block); at;
             at = llvm.GetNextInstruction(at))
            g_ptr_array_add(all, at);
    for (unsigned i = 0; i < all->len; i++)
        g_hash_table_insert(by_instruction, all->pdata[i],
                            GUINT_TO_POINTER(g_array_index(
                                lines, uint32_t, all->len + 1 == lines->len ? i + 1 : 0)));
}

static LLVMValueRef first_defined(LLVMValueRef function) {
    while (function && llvm.IsDeclaration(function))
        function = llvm.GetNextFunction(function);
    return function;
}

GHashTable *ir_text_lines(LLVMModuleRef module, GBytes *bytes) {
    GHashTable *by_instruction = g_hash_table_new(NULL, NULL);
    g_autofree char *text = g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    LLVMValueRef function = first_defined(llvm.GetFirstFunction(module));
    uint32_t number = 1;
    for (char *rest = text; rest && function; number++) {
        const char *line = g_strstrip(strsep(&rest, "\n"));
        if (lines->len ? *line != '}' && starts_instruction(line)
                       : g_str_has_prefix(line, "define "))
            g_array_append_val(lines, number);
        if (lines->len && (*line == '}' || (lines->len == 1 && g_str_has_suffix(line, "}")))) {
            assign_lines(function, lines, by_instruction);
            function = first_defined(llvm.GetNextFunction(function));
            g_array_set_size(lines, 0);
        }
    }
    return by_instruction;
}
