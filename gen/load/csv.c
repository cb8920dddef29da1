/* The Lua module `csv`: libcsv in strict mode, plus the line numbers that libcsv does not keep. */
#include <csv.h>
#include <lauxlib.h>
#include <lua.h>
#include <string.h>

/* While parsing, the top of the Lua stack is the open row and below it the list of rows. */
typedef struct Reader {
    lua_State *lua;
    lua_Integer line, row_line, fields, rows;
} Reader;

static void end_field(void *text, size_t size, void *context) {
    Reader *reader = context;
    lua_pushlstring(reader->lua, size ? text : "", size);
    lua_rawseti(reader->lua, -2, ++reader->fields);
}

static void end_row(int terminator, void *context) {
    Reader *reader = context;
    (void)terminator;
    lua_pushinteger(reader->lua, reader->row_line);
    lua_setfield(reader->lua, -2, "line");
    lua_rawseti(reader->lua, -2, ++reader->rows);
    lua_newtable(reader->lua);
    reader->fields = 0;
    reader->row_line = reader->line + 1;
}

static int feed_lines(struct csv_parser *parser, Reader *reader, const char *text, size_t size) {
    for (const char *end = text + size; text < end; reader->line++) {
        const char *newline = memchr(text, '\n', end - text);
        size_t length = newline ? (size_t)(newline + 1 - text) : (size_t)(end - text);
        if (csv_parse(parser, text, length, end_field, end_row, reader) != length)
            return -1;
        text += length;
    }
    return csv_fini(parser, end_field, end_row, reader);
}

/* csv.parse(text, delimiter) gives rows, each with its `line`; or nil and the line of the fault. */
static int parse(lua_State *lua) {
    size_t size;
    const char *text = luaL_checklstring(lua, 1, &size);
    const char *delimiter = luaL_checkstring(lua, 2);
    Reader reader = {.lua = lua, .line = 1, .row_line = 1};
    struct csv_parser parser;

    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&parser, delimiter[0]);
    lua_newtable(lua);
    lua_newtable(lua);
    int status = feed_lines(&parser, &reader, text, size);
    csv_free(&parser);
    lua_pop(lua, 1);
    if (status == 0)
        return 1;
    lua_pushnil(lua);
    lua_pushinteger(lua, reader.row_line);
    return 2;
}

int luaopen_csv(lua_State *lua) {
    static const luaL_Reg functions[] = {{"parse", parse}, {NULL, NULL}};
    luaL_newlib(lua, functions);
    return 1;
}
