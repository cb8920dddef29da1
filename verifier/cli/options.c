#include "cli/options.h"

#include "base/process.h"
#include "report/dump.h"
#include "target/dialect.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>

enum { MAX_TIMEOUT = 86400 };

static Options options;
static GPtrArray *target_lists; /* read once the edition is known */
static bool as_published;

/* Where it has none of the last four, `set_option` knows it by name. */
typedef struct Option {
    const char *name;
    const char *commands; /* that take it; NULL for all */
    char letter;
    bool *flag;
    const char **last, **once; /* its value, where it may be given again and where not */
    GPtrArray **each;
} Option;

static const Option OPTIONS[] = {
    {"accept-unchecked", "check conform", .flag = &options.accepts_unchecked},
    {"advice", "check conform", .flag = &options.advice},
    {"as-published", "check conform diff explain probes show", .flag = &as_published},
    {"baseline", "check conform", .once = &options.baseline},
    {"compiler", .commands = "check conform"},
    {"define", "check explain", 'D', .each = &options.definitions},
    {"dump", .commands = "explain"},
    {"edition", .commands = "check conform diff explain probes show"},
    {"fail-on", .commands = "check conform"},
    {"format", .commands = "check conform diff explain show"},
    {"from", "conform", .last = &options.folder},
    {"function", "explain", .once = &options.function},
    {"group-size", .commands = "check"},
    {"help", .letter = 'h', .flag = &(bool){false}},
    {"include-dir", "check explain", 'I', .each = &options.include_folders},
    {"ir", "check", .each = &options.ir},
    {"jobs", "check conform explain", .letter = 'j'},
    {"language", "check conform probes", .last = &options.language},
    {"mode", "check conform diff explain probes show", .last = &options.mode},
    {"only", .commands = "check conform"},
    {"out", "probes", .last = &options.folder},
    {"output", "check conform diff explain probes show", .letter = 'o'},
    {"probe", "conform probes", .last = &options.probe},
    {"skip", .commands = "check conform"},
    {"suite", "conform probes", .last = &options.suite},
    {"target", "check conform diff explain probes", .each = &target_lists},
    {"timeout", .commands = "check conform"},
    {"write-baseline", "check conform", .once = &options.new_baseline}};

/* What getopt_long gives for the first, by its long name. */
enum { FIRST_CODE = UCHAR_MAX + 1 };

void refuse(const char *format, ...) {
    g_autofree char *message = FORMATTED(format), *line = printable(message);
    fprintf(stderr, "fenceline: %s\n", line);
    exit(STATUS_REFUSED);
}

static _Noreturn void refuse_choice(const char *what, const char *given, NameList names) {
    GString *choices = g_string_new(NULL);
    for (unsigned i = 0; i < names.count; i++)
        g_string_append_printf(choices, " %s", name_at(names, i));
    refuse("unknown %s '%s'; the choices are:%s", what, given, choices->str);
}

unsigned require_choice(const char *what, const char *given, NameList names) {
    int index = name_index(names, given);
    if (index < 0)
        refuse_choice(what, given, names);
    return index;
}

const Edition *require_edition(const char *name) {
    return edition_at(require_choice("edition", name, NAMES(editions, editions_count)),
                      as_published);
}

const Language *require_language(const char *name) {
    return &languages[require_choice("language", name, NAMES(languages, languages_count))];
}

void require_sequences(const Processor *processor) {
    if (processor->family->lacks_sequences)
        refuse("%s has no documented sequences; check runs the rules that need none",
               processor->name);
}

const Processor *require_processor(const char *name, const Edition *edition) {
    /* A target id may go on to features such as :xnack-, which change no sequence. */
    g_autofree char *bare = g_strstrip(g_strndup(name, strcspn(name, ":")));
    const Processor *processor = processor_named(bare);
    if (!processor) {
        GArray *all = g_array_new(FALSE, FALSE, sizeof(Processor));
        g_array_append_vals(all, processors, processors_count);
        g_array_append_vals(all, virtual_processors, virtual_processors_count);
        refuse_choice("target", name, (NameList){all->data, sizeof(Processor), all->len});
    }
    if (edition && !edition_documents(edition, processor))
        refuse("edition %s does not document %s; --edition %s does", edition->name, processor->name,
               editions[processor->last_edition].name);
    return processor;
}

const Mode *require_mode(const Processor *processor, const char *name) {
    const Family *family = processor->family;
    g_autofree char *what = g_strconcat(processor->name, " mode", NULL);
    return &family->modes[require_choice(what, name, NAMES(family->modes, family->mode_count))];
}

static unsigned require_number(const char *option, const char *text, unsigned most) {
    guint64 number;
    if (!g_ascii_string_to_unsigned(text, 10, 1, most, &number, NULL))
        refuse("%s takes a whole number from 1 to %u, not '%s'", option, most, text);
    return number;
}

static GroupSize require_group_size(const char *text) {
    GroupSize size = {.most = 1, .required = {1, 1, 1}};
    g_auto(GStrv) parts = g_strsplit_set(text, ",x", G_N_ELEMENTS(size.required));
    for (unsigned i = 0; !i || parts[i]; i++) {
        guint64 number;
        if (!parts[i] ||
            !g_ascii_string_to_unsigned(parts[i], 10, 1, MOST_GROUP_THREADS, &number, NULL))
            refuse("--group-size takes N or X,Y,Z, each from 1 to %d, not '%s'", MOST_GROUP_THREADS,
                   text);
        size.most *= size.required[i] = number;
    }
    if (size.most > MOST_GROUP_THREADS)
        refuse("--group-size takes at most %d threads in all, not '%s'", MOST_GROUP_THREADS, text);
    return size;
}

/* CMake parts a list with semicolons, and a shell with spaces. An empty list has one empty name,
 * for the caller to refuse. */
static GStrv split_list(const char *list) {
    g_autofree char *plain = g_strstrip(g_strdelimit(g_strdup(list), ",;", ' '));
    return *plain ? g_regex_split_simple("\\s+", plain, 0, 0) : g_strdupv((char *[]){"", NULL});
}

static void add_names(GPtrArray *names, const char *list) {
    g_autofree char **words = split_list(list);
    for (char **word = words; *word; word++)
        g_ptr_array_add(names, *word);
}

static void add_targets(const char *list, const Edition *edition) {
    g_auto(GStrv) names = split_list(list);
    for (char **name = names; *name; name++) {
        if (!g_ascii_strcasecmp(*name, "all")) {
            options.all_targets = true;
            continue;
        }
        if (architecture_named(*name) && !processor_named(*name)) {
            options.architectures |= architecture_bit(architecture_named(*name));
            continue;
        }
        const Processor *processor = require_processor(*name, edition);
        if (!g_ptr_array_find(options.targets, processor, NULL))
            g_ptr_array_add(options.targets, (gpointer)processor);
    }
}

static void add_dumped(const char *list) {
    g_auto(GStrv) names = split_list(list);
    for (char **name = names; *name; name++)
        options.dumped |=
            1U << require_choice("--dump", *name, NAMES(dump_part_names, DUMP_PART_COUNT));
}

static void set_option(const char *name, const char *value) {
    if (g_str_equal(name, "compiler") &&
        !g_ptr_array_find_with_equal_func(options.compilers, value, g_str_equal, NULL)) {
        g_ptr_array_add(options.compilers, (gpointer)value);
        options.compiler = options.compilers->pdata[0];
    } else if (g_str_equal(name, "define") &&
               !g_regex_match_simple("^[A-Za-z_.$][\\w.$]*($|[=(])", value, 0, 0)) {
        refuse("-D takes NAME or NAME=VALUE, not '%s'", value);
    } else if (g_str_equal(name, "dump")) {
        add_dumped(value);
    } else if (g_str_equal(name, "edition")) {
        options.edition = require_edition(value);
    } else if (g_str_equal(name, "fail-on")) {
        options.tolerates_warnings =
            require_choice("--fail-on", value, NAMES(severity_names, SEVERITY_NOTE)) ==
            SEVERITY_ERROR;
    } else if (g_str_equal(name, "format")) {
        options.format = require_choice("format", value, NAMES(format_names, FORMAT_COUNT));
    } else if (g_str_equal(name, "jobs")) {
        options.jobs = require_number("-j", value, MAX_JOBS);
    } else if (g_str_equal(name, "only") || g_str_equal(name, "skip")) {
        add_names(g_str_equal(name, "only") ? options.only : options.skip, value);
    } else if (g_str_equal(name, "output")) {
        options.output = strcmp(value, "-") ? value : NULL;
    } else if (g_str_equal(name, "group-size")) {
        options.group_size = require_group_size(value);
    } else if (g_str_equal(name, "timeout")) {
        options.timeout = require_number("--timeout", value, MAX_TIMEOUT);
    }
}

static void take_option(const Option *option, const char *value) {
    if (option->once && *option->once)
        refuse("--%s may be given once", option->name);
    if (option->flag)
        *option->flag = true;
    else if (option->each)
        g_ptr_array_add(*option->each, (gpointer)value);
    else if (option->once || option->last)
        *(option->once ? option->once : option->last) = value;
    set_option(option->name, value);
}

/* Beside --baseline FILE the option may stand alone, and then an input may follow it. */
static const char *new_baseline_name(const Command *command, int argc, char **argv) {
    if (optarg)
        return optarg;
    if (optind == argc || argv[optind][0] == '-')
        return "";
    bool may_stand_alone = false;
    for (int i = 1; command->takes_operands && i < argc; i++)
        may_stand_alone |= g_str_has_prefix(argv[i], "--baseline");
    const char *suffix = strrchr(argv[optind], '.');
    bool is_input = may_stand_alone && g_file_test(argv[optind], G_FILE_TEST_EXISTS) &&
                    !(suffix && !g_ascii_strcasecmp(suffix, ".csv"));
    return is_input ? "" : argv[optind++];
}

void require_text_or_json(const Options *options, const char *command) {
    if (options->format != FORMAT_TEXT && options->format != FORMAT_JSON)
        refuse("%s prints text or json", command);
}

/* NULL after the last. */
static const Option *next_option(const Command *command, int argc, char **argv) {
    struct option names[G_N_ELEMENTS(OPTIONS) + 1] = {0};
    for (unsigned i = 0; i < G_N_ELEMENTS(OPTIONS); i++) {
        int takes =
            OPTIONS[i].once == &options.new_baseline ? optional_argument : required_argument;
        names[i] = (struct option){OPTIONS[i].name, OPTIONS[i].flag ? no_argument : takes, NULL,
                                   FIRST_CODE + (int)i};
    }
    int code = getopt_long(argc, argv, ":hj:o:D:I:", names, NULL);
    if (code == ':')
        refuse("%s needs a value", argv[optind - 1]);
    if (code == '?')
        refuse("unknown option '%s'; try 'fenceline %s --help'",
               optopt && optopt < FIRST_CODE ? (char[]){'-', (char)optopt, '\0'} : argv[optind - 1],
               command->name);
    for (int i = 0; i < (int)G_N_ELEMENTS(OPTIONS); i++)
        if (code == names[i].val || code == OPTIONS[i].letter)
            return &OPTIONS[i];
    return NULL;
}

const Options *options_parse(const Command *command, const char *program, int argc, char **argv) {
    options = (Options){.program = program,
                        .compilers = g_ptr_array_new(),
                        .targets = g_ptr_array_new(),
                        .ir = g_ptr_array_new(),
                        .include_folders = g_ptr_array_new(),
                        .definitions = g_ptr_array_new(),
                        .only = g_ptr_array_new(),
                        .skip = g_ptr_array_new(),
                        .edition = newest_edition(),
                        .jobs = MIN(g_get_num_processors(), MAX_JOBS)};
    target_lists = g_ptr_array_new();
    for (int i = argc; --i;)
        options.after_dashes = strcmp(argv[i], "--") ? options.after_dashes : argc - 1 - i;
    for (const Option *option; (option = next_option(command, argc, argv));) {
        if (option->letter == 'h' && (fputs(command->usage, stdout) < 0 || fflush(stdout)))
            refuse("standard output: cannot be written: %s", g_strerror(errno));
        if (option->letter == 'h')
            exit(0);
        if (!strstr(option->commands, command->name))
            refuse("%s takes no --%s", command->name, option->name);
        take_option(option, option->once == &options.new_baseline
                                ? new_baseline_name(command, argc, argv)
                                : optarg);
    }
    if (options.new_baseline && !*options.new_baseline &&
        !(options.new_baseline = options.baseline))
        refuse("--write-baseline needs the name of a file, or --baseline FILE beside it");
    options.edition = edition_at(options.edition->index, as_published);
    FOR_EACH(const char, list, target_lists) /* diff takes a processor of any edition */
        add_targets(list, command->run == run_diff ? NULL : options.edition);
    if (options.all_targets)
        g_ptr_array_set_size(options.targets, 0);
    for (unsigned i = 0; options.all_targets && i < processors_count; i++)
        if (edition_documents(options.edition, &processors[i]))
            g_ptr_array_add(options.targets, (gpointer)&processors[i]);
    options.operands = argv + optind;
    options.operand_count = argc - optind;
    if (options.operand_count && !command->takes_operands)
        refuse("%s takes no argument such as '%s'", command->name, *options.operands);
    return &options;
}
