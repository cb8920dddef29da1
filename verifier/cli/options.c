#include "cli/options.h"

#include "base/process.h"
#include "report/dump.h"
#include "target/dialect.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>

enum { DEFAULT_TIMEOUT = 5, MAX_TIMEOUT = 86400 };

static const struct option LONG_OPTIONS[] = {
    {"accept-unchecked", no_argument, NULL, OPTION_ACCEPT_UNCHECKED},
    {"baseline", required_argument, NULL, OPTION_BASELINE},
    {"write-baseline", optional_argument, NULL, OPTION_WRITE_BASELINE},
    {"advice", no_argument, NULL, OPTION_ADVICE},
    {"compiler", required_argument, NULL, OPTION_COMPILER},
    {"dump", required_argument, NULL, OPTION_DUMP},
    {"function", required_argument, NULL, OPTION_FUNCTION},
    {"edition", required_argument, NULL, OPTION_EDITION},
    {"fail-on", required_argument, NULL, OPTION_FAIL_ON},
    {"only", required_argument, NULL, OPTION_ONLY},
    {"skip", required_argument, NULL, OPTION_SKIP},
    {"format", required_argument, NULL, OPTION_FORMAT},
    {"from", required_argument, NULL, OPTION_FROM},
    {"out", required_argument, NULL, OPTION_OUT},
    {"ir", required_argument, NULL, OPTION_IR},
    {"language", required_argument, NULL, OPTION_LANGUAGE},
    {"mode", required_argument, NULL, OPTION_MODE},
    {"probe", required_argument, NULL, OPTION_PROBE},
    {"suite", required_argument, NULL, OPTION_SUITE},
    {"target", required_argument, NULL, OPTION_TARGET},
    {"timeout", required_argument, NULL, OPTION_TIMEOUT},
    {"define", required_argument, NULL, OPTION_DEFINE},
    {"include-dir", required_argument, NULL, OPTION_INCLUDE},
    {"help", no_argument, NULL, OPTION_HELP},
    {"jobs", required_argument, NULL, OPTION_JOBS},
    {"output", required_argument, NULL, OPTION_OUTPUT},
    {0}};

void refuse(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GString) line = g_string_new(NULL);
    append_printable(line, message);
    fprintf(stderr, "fenceline: %s\n", line->str);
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
    return &editions[require_choice("edition", name, NAMES(editions, editions_count))];
}

const Language *require_language(const char *name) {
    return &languages[require_choice("language", name, NAMES(languages, languages_count))];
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

static void add_targets(Options *options, const char *list, const Edition *edition) {
    g_auto(GStrv) names = split_list(list);
    for (char **name = names; *name; name++) {
        if (!g_ascii_strcasecmp(*name, "all")) {
            options->all_targets = true;
            continue;
        }
        if (architecture_named(*name) && !processor_named(*name)) {
            options->architectures |= architecture_bit(architecture_named(*name));
            continue;
        }
        const Processor *processor = require_processor(*name, edition);
        if (!g_ptr_array_find(options->targets, processor, NULL))
            g_ptr_array_add(options->targets, (gpointer)processor);
    }
}

static void add_dumped(Options *options, const char *list) {
    g_auto(GStrv) names = split_list(list);
    for (char **name = names; *name; name++)
        options->dumped |=
            1U << require_choice("--dump", *name, NAMES(dump_part_names, DUMP_PART_COUNT));
}

static const char *option_name(int letter) {
    const struct option *option = LONG_OPTIONS;
    while (option->val != letter)
        option++;
    return option->name;
}

static void set_once(const char **member, int letter, const char *value) {
    if (*member)
        refuse("--%s may be given once", option_name(letter));
    *member = value;
}

static void set_option(Options *options, int letter, const char *value) {
    switch (letter) {
    case OPTION_ADVICE:
        options->advice = true;
        break;
    case OPTION_COMPILER:
        if (!g_ptr_array_find_with_equal_func(options->compilers, value, g_str_equal, NULL))
            g_ptr_array_add(options->compilers, (gpointer)value);
        options->compiler = options->compilers->pdata[0];
        break;
    case OPTION_BASELINE:
        set_once(&options->baseline, letter, value);
        break;
    case OPTION_WRITE_BASELINE:
        set_once(&options->new_baseline, letter, value);
        break;
    case OPTION_ACCEPT_UNCHECKED:
        options->accepts_unchecked = true;
        break;
    case OPTION_EDITION:
        options->edition = require_edition(value);
        break;
    case OPTION_DUMP:
        add_dumped(options, value);
        break;
    case OPTION_FUNCTION:
        set_once(&options->function, letter, value);
        break;
    case OPTION_FORMAT:
        options->format = require_choice("format", value, NAMES(format_names, FORMAT_COUNT));
        break;
    case OPTION_FAIL_ON:
        options->tolerates_warnings =
            require_choice("--fail-on", value, NAMES(severity_names, SEVERITY_NOTE)) ==
            SEVERITY_ERROR;
        break;
    case OPTION_ONLY:
    case OPTION_SKIP:
        add_names(letter == OPTION_ONLY ? options->only : options->skip, value);
        break;
    case OPTION_IR:
        set_once(&options->ir, letter, value);
        break;
    case OPTION_MODE:
        options->mode = value;
        break;
    case OPTION_PROBE:
        options->probe = value;
        break;
    case OPTION_SUITE:
        options->suite = value;
        break;
    case OPTION_FROM:
    case OPTION_OUT:
        options->folder = value;
        break;
    case OPTION_LANGUAGE:
        options->language = value;
        break;
    case OPTION_TIMEOUT:
        options->timeout = require_number("--timeout", value, MAX_TIMEOUT);
        options->has_timeout = true;
        break;
    case OPTION_DEFINE:
        if (!g_regex_match_simple("^[A-Za-z_.$][\\w.$]*($|[=(])", value, 0, 0))
            refuse("-D takes NAME or NAME=VALUE, not '%s'", value);
        g_ptr_array_add(options->definitions, (gpointer)value);
        break;
    case OPTION_INCLUDE:
        g_ptr_array_add(options->include_folders, (gpointer)value);
        break;
    case OPTION_JOBS:
        options->jobs = require_number("-j", value, MAX_JOBS);
        break;
    default:
        options->output = strcmp(value, "-") ? value : NULL;
    }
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

void options_clear(Options *options) {
    g_ptr_array_unref(options->compilers);
    g_ptr_array_unref(options->targets);
    g_ptr_array_unref(options->include_folders);
    g_ptr_array_unref(options->definitions);
    g_ptr_array_unref(options->only);
    g_ptr_array_unref(options->skip);
}

/* -I and -D are spelt as for a compiler, though those letters stand for other options here. */
static int next_option(int argc, char **argv) {
    int long_index = -1, letter = getopt_long(argc, argv, ":hj:o:D:I:", LONG_OPTIONS, &long_index);
    return long_index < 0 && (letter == 'D' || letter == 'I') ? g_ascii_tolower(letter) : letter;
}

Options options_parse(const Command *command, const char *program, int argc, char **argv) {
    Options options = {.program = program,
                       .compilers = g_ptr_array_new(),
                       .targets = g_ptr_array_new(),
                       .include_folders = g_ptr_array_new(),
                       .definitions = g_ptr_array_new(),
                       .only = g_ptr_array_new_with_free_func(g_free),
                       .skip = g_ptr_array_new_with_free_func(g_free),
                       .edition = newest_edition(),
                       .jobs = MIN(g_get_num_processors(), MAX_JOBS),
                       .timeout = DEFAULT_TIMEOUT};
    g_autoptr(GPtrArray) target_lists = g_ptr_array_new(); /* read once the edition is known */
    for (int i = argc; --i;)
        options.after_dashes = strcmp(argv[i], "--") ? options.after_dashes : argc - 1 - i;
    for (int letter; (letter = next_option(argc, argv)) != -1;) {
        if (letter == OPTION_HELP && (fputs(command->usage, stdout) < 0 || fflush(stdout)))
            refuse("standard output: cannot be written: %s", g_strerror(errno));
        if (letter == OPTION_HELP)
            exit(0);
        if (letter == ':')
            refuse("%s needs a value", argv[optind - 1]);
        if (letter == '?')
            refuse("unknown option '%s'; try 'fenceline %s --help'",
                   optopt ? (char[]){'-', (char)optopt, '\0'} : argv[optind - 1], command->name);
        if (!strchr(command->letters, letter))
            refuse("%s takes no --%s", command->name, option_name(letter));
        if (letter == OPTION_TARGET)
            g_ptr_array_add(target_lists, optarg);
        else if (letter == OPTION_WRITE_BASELINE)
            set_option(&options, letter, new_baseline_name(command, argc, argv));
        else
            set_option(&options, letter, optarg);
    }
    if (options.new_baseline && !*options.new_baseline &&
        !(options.new_baseline = options.baseline))
        refuse("--write-baseline needs the name of a file, or --baseline FILE beside it");
    for (unsigned i = 0; i < target_lists->len; i++)
        add_targets(&options, target_lists->pdata[i],
                    strchr(command->letters, OPTION_ANY_EDITION) ? NULL : options.edition);
    if (options.all_targets)
        g_ptr_array_set_size(options.targets, 0);
    for (unsigned i = 0; options.all_targets && i < processors_count; i++)
        if (edition_documents(options.edition, &processors[i]))
            g_ptr_array_add(options.targets, (gpointer)&processors[i]);
    options.operands = argv + optind;
    options.operand_count = argc - optind;
    if (options.operand_count && !command->takes_operands)
        refuse("%s takes no argument such as '%s'", command->name, *options.operands);
    return options;
}
