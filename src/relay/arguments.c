/* The relay's command line: its own options, and those of the converter that suit a stream. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/cursor.h"
#include "relay/relay.h"

enum { EXIT_USAGE = 2, MAX_OPTIONS = 96, FIRST_OWN_CODE = 256, FIRST_CONVERTER_CODE = 512, HELP_COLUMN = 30 };

typedef enum value_kind { FLAG, TEXT, NUMBER, OPTION_FILE } value_kind;

#define AT(field) offsetof(relay, field)

static const struct own_option {
    const char *name, *argument, *help;
    value_kind kind;
    size_t offset;
} own_options[] = {
    {"sink", "NAME", "stdout (default), th2, tarantool or replica", TEXT, AT(sink_name)},
    {"source", "FILE", "option file whose [client] group reaches the source", OPTION_FILE, AT(source)},
    {"state", "FILE", "keep the position and the definitions here", TEXT, AT(state_path)},
    {"gtid", NULL, "start by GTID, not by position", FLAG, AT(by_gtid)},
    {"from-log", "NAME", "with no saved state, start in this log", TEXT, AT(start_log)},
    {"from-position", "N", "and at this position in it", NUMBER, AT(start_position)},
    {"from-gtids", "SET", "with no saved state, start after these GTIDs", TEXT, AT(start_gtids)},
    {"from-end", NULL, "with no saved state, start at the end of the logs", FLAG, AT(from_end)},
    {"until-end", NULL, "stop at the end of the source's logs", FLAG, AT(until_end)},
    {"replica-id", "N", "the server id to connect with (default: random)", TEXT, AT(server_id)},
    {"listen", "HOST:PORT", "serve HTTP here (default 127.0.0.1:8080), or 'none'", TEXT, AT(listen)},
    {"max-lag", "SECONDS", "be unhealthy past this lag (default 10)", NUMBER, AT(max_lag)},
    {"config-file-path", "DIR", "th2: the listener's files (default /var/th2/config)", TEXT,
     AT(config_directory)},
    {"config-file-extension", "EXT", "th2: their ending (default .json)", TEXT, AT(config_extension)},
    {"config", "FILE", "tarantool: the replicator's YAML file", TEXT, AT(config)},
    {"target", "FILE", "replica: option file that reaches the target", OPTION_FILE, AT(target)},
    {"native-slave-takeover", NULL, "replica: take over from native replication", FLAG, AT(takeover)},
};

static bool suits_a_stream(const char *name)
{
    static const char *const others[] = {"output",      "output-dir",     "save-schema",   "undo",
                                         "merge",       "start-position", "stop-position", "from-dump",
                                         "stop-before", "transaction",    "start-after",   "skip",
                                         "progress",    "conflicts",      "checkpoint"};
    for (size_t i = 0; i < BLC_COUNT(others); i++)
        if (strcmp(name, others[i]) == 0)
            return false;
    return true;
}

static void print_option(const char *name, const char *argument, const char *help)
{
    int width = printf("  --%s%s%s", name, argument ? "=" : "", argument ? argument : "");
    printf("%*s%s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 1, "", help);
}

static void print_help(void)
{
    printf("Usage: binlogconv-relay [OPTION]...\n"
           "Follow a live MySQL or MariaDB server into a script, RabbitMQ, Tarantool or a replica.\n\n");
    for (size_t i = 0; i < BLC_COUNT(own_options); i++)
        print_option(own_options[i].name, own_options[i].argument, own_options[i].help);
    printf("\nAs in binlogconv:\n");
    const blc_option_info *option;
    for (size_t i = 0; (option = blc_option_at(i)) != NULL; i++)
        if (suits_a_stream(option->name))
            print_option(option->name, option->argument,
                         strcmp(option->name, "format") == 0 ? "osp (default), sql, json or th2"
                                                             : option->help);
    print_option("help", NULL, "show this help");
    print_option("version", NULL, "show the version");
    printf("\nThe manual is binlogconv-relay(1).\n");
}

static blc_status set_own(relay *self, const struct own_option *option, const char *value)
{
    void *field = (char *)self + option->offset;
    blc_cursor digits = blc_cursor_over(blc_bytes_of(value ? value : ""));
    if (option->kind == OPTION_FILE)
        return blc_login_set(field, "option-file", value, &self->report);
    if (option->kind == NUMBER && (!blc_cursor_number(&digits, field) || digits.left > 0))
        return blc_fail(&self->report, BLC_USAGE, "--%s: '%s' is not a whole number", option->name, value);
    if (option->kind == FLAG)
        *(bool *)field = true;
    if (option->kind == TEXT)
        *(const char **)field = value;
    return BLC_OK;
}

static blc_status set_converter_option(relay *self, int code, const char *value)
{
    const blc_option_info *option = NULL;
    for (size_t i = 0; (option = blc_option_at(i)) != NULL && code != option->letter &&
                       code != FIRST_CONVERTER_CODE + (int)i;)
        i++;
    if (!option)
        return blc_fail(&self->report, BLC_USAGE, "an option is unknown or lacks its value");
    if (strcmp(option->name, "format") == 0 && strncasecmp(value, "summary", strlen("summary")) == 0)
        return blc_fail(&self->report, BLC_USAGE, "--format: a summary needs an input that ends");
    if (!BLC_ARRAY_GROW(self->converter_options, self->converter_option_count,
                        self->converter_option_capacity))
        return blc_fail_memory(&self->report);
    self->converter_options[self->converter_option_count++] =
        (relay_option){option->name, option->argument ? value : NULL};
    return BLC_OK;
}

static blc_status take_option(relay *self, int code, const char *word)
{
    if (code == 'h')
        print_help();
    if (code == 'V')
        printf("binlogconv-relay %s\n", blc_version());
    if (code == 'h' || code == 'V')
        exit(fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
    if (code == '?' || code == ':') /* without its value, which might be a password */
        return blc_fail(&self->report, BLC_USAGE, "option '%.*s' %s",
                        word[1] == '-' ? (int)strcspn(word, "=") : 2, word,
                        code == ':' ? "needs a value" : "is unknown or ambiguous");
    return code >= FIRST_OWN_CODE && code < FIRST_CONVERTER_CODE
               ? set_own(self, &own_options[code - FIRST_OWN_CODE], optarg)
               : set_converter_option(self, code, optarg);
}

void relay_read_arguments(relay *self, int argc, char **argv)
{
    struct option words[MAX_OPTIONS + 1] = {{"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'V'}};
    char letters[2 * MAX_OPTIONS] = ":hV", *letters_end = letters + strlen(letters);
    size_t count = 2;
    for (size_t i = 0; i < BLC_COUNT(own_options); i++)
        words[count++] = (struct option){own_options[i].name, own_options[i].argument != NULL, NULL,
                                         FIRST_OWN_CODE + (int)i};
    const blc_option_info *option;
    for (size_t i = 0; count < MAX_OPTIONS && (option = blc_option_at(i)) != NULL; i++) {
        if (!suits_a_stream(option->name))
            continue;
        words[count++] =
            (struct option){option->name, option->argument != NULL, NULL, FIRST_CONVERTER_CODE + (int)i};
        if (option->letter)
            *letters_end++ = option->letter;
        if (option->letter && option->argument)
            *letters_end++ = ':';
    }

    /* One dash is enough, as for the programs whose configurations these are. */
    blc_status status = BLC_OK;
    for (int code; status == BLC_OK && (code = getopt_long_only(argc, argv, letters, words, NULL)) != -1;)
        status = take_option(self, code, argv[optind - 1]);
    if (status == BLC_OK && optind < argc)
        status = blc_fail(&self->report, BLC_USAGE, "there is an argument that belongs to no option");
    if (status != BLC_OK) {
        (void)fprintf(stderr, "binlogconv-relay: %s\nTry 'binlogconv-relay --help' for more information.\n",
                      self->report.message);
        exit(EXIT_USAGE);
    }
}
