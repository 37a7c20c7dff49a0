#include "cli/arguments.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "cli/habits.h"

enum {
    MAX_OPTIONS = 64,      /* in the table, and letters of habits */
    FIRST_LONG_CODE = 256, /* getopt's code for option N of the table is this + N */
    HELP_COLUMN = 30,
    NAME_SIZE = 64,
};

static void print_option(char letter, const char *name, const char *argument, const char *help)
{
    char spelling[64];
    (void)snprintf(spelling, sizeof spelling, "--%s%s%s", name, argument ? "=" : "",
                   argument ? argument : "");
    int width =
        printf("  %c%c%c %s", letter ? '-' : ' ', letter ? letter : ' ', letter ? ',' : ' ', spelling);
    if (width + 2 > HELP_COLUMN) {
        putchar('\n');
        width = 0;
    }
    printf("%*s%s\n", HELP_COLUMN - width, "", help);
}

#define USAGE                                                                                                \
    "Usage: binlogconv [OPTION]... [INPUT]...\n"                                                             \
    "Convert MySQL and MariaDB binary logs to SQL scripts, offline and exactly.\n\n"

#define EXAMPLES                                                                                             \
    "  What is in these logs, and which transactions changed the most rows?\n"                               \
    "    binlogconv -f summary logs/\n"                                                                      \
    "    binlogconv -f list logs/ | sort -k4,4nr | head\n"                                                   \
    "  Preview the undo of one, by the place that starts its line. Then write and run it:\n"                 \
    "    binlogconv -u -f diff --transaction=bin.000007:4711 -s schema.sql logs/\n"                          \
    "    binlogconv -u -f sql --transaction=bin.000007:4711 -s schema.sql -o undo.sql logs/\n"               \
    "    mysql < undo.sql\n"                                                                                 \
    "  Bring a restored dump up to just before a DROP:\n"                                                    \
    "    binlogconv -f sql --from-dump=dump.sql --stop-before='^DROP' -o replay.sql logs/\n\n"               \
    "schema.sql, which names the columns, is from 'mysqldump --no-data --databases DB'.\n"                   \
    "An undo needs binlog_format=ROW, which is not MariaDB's default.\n"

static void print_help(void)
{
    printf(USAGE "An INPUT is a binary log or mysqlbinlog's text, compressed or not, or a tar,\n"
                 "directory or .index file of them. With none, or '-', read standard input.\n");
    const blc_option_info *option;
    for (size_t i = 0; (option = blc_option_at(i)) != NULL; i++) {
        if (option->heading)
            printf("\n%s:\n", option->heading);
        print_option(option->letter, option->name, option->argument, option->help);
    }
    print_option('h', "help", NULL, "show this help");
    print_option('V', "version", NULL, "show the version");
    printf("\nFormats:\n"
           "  osp           statements with a line ';' after each, for a program to split\n"
           "  sql           a script for the mysql client\n"
           "  list          a line per transaction: place, time, GTID, rows, tables, statement\n"
           "  diff          each changed row, old beside new; with -u, a preview of the undo\n"
           "  csv           the rows of one table\n"
           "  json, th2     a line of JSON per change\n"
           "  summary       one screen of figures; summary-json has them as JSON\n"
           "\nExamples:\n" EXAMPLES);
    printf("\nExit status: 0 if the output is complete and exact, 1 for bad input or a failed\n"
           "read or write, 2 for bad usage. The manual is binlogconv(1).\n");
}

static _Noreturn void leave(blc_run *run, int status)
{
    blc_run_free(run);
    if (fflush(stdout) != 0) {
        perror("binlogconv: standard output: cannot write");
        status = EXIT_FAILURE;
    }
    exit(status);
}

static _Noreturn void leave_with_hint(blc_run *run)
{
    (void)fputs("Try 'binlogconv --help' for more information.\n", stderr);
    leave(run, EXIT_USAGE);
}

/* A word from the command line, up to its value, which may be a password. */
static _Noreturn void reject(blc_run *run, const char *word, const char *problem, const char *more)
{
    (void)fputs("binlogconv: option '", stderr);
    for (const char *at = word; *at && *at != '='; at++)
        (void)fputc(isprint((unsigned char)*at) ? *at : '?', stderr);
    (void)fprintf(stderr, "' %s%s\n", problem, more);
    leave_with_hint(run);
}

typedef struct reading {
    blc_run *run;
    char **argv;
    arguments result;
    const char *output;
    bool has_format;
} reading;

static void set_option(reading *self, const char *name, const char *value)
{
    if (blc_run_set(self->run, name, value) != BLC_OK) {
        (void)fprintf(stderr, "binlogconv: %s\n", blc_run_error(self->run));
        leave_with_hint(self->run);
    }
    self->result.quiet |= strcmp(name, "quiet") == 0;
    self->result.writes_files |= strcmp(name, "output") == 0 || strcmp(name, "output-dir") == 0;
    self->result.progress |= strcmp(name, "progress") == 0;
    self->has_format |= strcmp(name, "format") == 0;
    self->output = strcmp(name, "output") == 0 ? value : self->output;
}

static void follow_habit(reading *self, const habit *known, const char *word, const char *value)
{
    if (known->advice)
        reject(self->run, word, "is mysqlbinlog's; here, ", known->advice);
    if (known->same_as)
        set_option(self, known->same_as, value);
}

static void take_letter(reading *self, int letter)
{
    const char word[] = {'-', (char)letter, '\0'};
    for (size_t i = 0; blc_option_at(i); i++) {
        if (blc_option_at(i)->letter == letter) {
            set_option(self, blc_option_at(i)->name, blc_option_at(i)->argument ? optarg : NULL);
            return;
        }
    }
    const habit *known;
    for (size_t i = 0; (known = habit_at(i)) != NULL && known->letter != letter;)
        i++;
    if (!known)
        reject(self->run, word, "is unknown", "");
    follow_habit(self, known, word, optarg);
}

static _Noreturn void reject_unknown(blc_run *run, const char *word, const char *name)
{
    char choices[512] = "";
    size_t size = 0;
    for (size_t i = 0; name[0] && blc_option_at(i) && size < sizeof choices; i++)
        if (strncmp(blc_option_at(i)->name, name, strlen(name)) == 0)
            size += (size_t)snprintf(choices + size, sizeof choices - size, "%s--%s", size ? ", " : "",
                                     blc_option_at(i)->name);
    if (size > 0)
        reject(run, word, "is ambiguous: it starts ", choices);
    const char *nearest = nearest_option(name);
    reject(run, word, nearest ? "is unknown; the nearest is --" : "is unknown", nearest ? nearest : "");
}

/* A long option that getopt does not know. As in MySQL's programs, an underscore stands for a hyphen. */
static void take_other(reading *self, const char *word)
{
    char name[NAME_SIZE];
    const char *value = strchr(word, '=');
    (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(word + 2, "="), word + 2);
    for (char *at = name; *at; at++)
        *at = (char)(*at == '_' ? '-' : *at);
    const blc_option_info *option;
    for (size_t i = 0; (option = blc_option_at(i)) != NULL && strcmp(option->name, name) != 0;)
        i++;
    const habit ours = {.takes_value = option && option->argument, .same_as = option ? option->name : NULL};
    const habit *known = option ? &ours : habit_named(name);
    if (!known)
        reject_unknown(self->run, word, name);
    if (value)
        value++;
    else if (known->takes_value && self->argv[optind])
        value = self->argv[optind++];
    bool affirms =
        value && (strcmp(value, "1") == 0 || strcasecmp(value, "true") == 0 || strcasecmp(value, "on") == 0);
    if (!known->takes_value && affirms)
        value = NULL;
    if (!known->advice && !value == known->takes_value)
        reject(self->run, word, value ? "takes no value" : "needs a value", "");
    follow_habit(self, known, word, value);
}

static void take_code(reading *self, int code)
{
    const char *word = self->argv[optind - 1];
    if (code == 'h')
        print_help();
    if (code == 'V')
        printf("binlogconv %s\n", blc_version());
    if (code == 'h' || code == 'V')
        leave(self->run, EXIT_SUCCESS);
    if (code == ':')
        reject(self->run, word, "needs a value", "");
    if (code == '?' && (optopt >= FIRST_LONG_CODE || optopt == 'h' || optopt == 'V'))
        reject(self->run, word, "takes no value", "");
    if (code >= FIRST_LONG_CODE) {
        const blc_option_info *option = blc_option_at((size_t)(code - FIRST_LONG_CODE));
        set_option(self, option->name, option->argument ? optarg : NULL);
    } else if (code == '?' && optopt == 0) {
        take_other(self, word);
    } else {
        take_letter(self, code == '?' ? optopt : code);
    }
}

static char *put_letter(char *to, char letter, bool takes_value)
{
    if (letter)
        *to++ = letter;
    if (letter && takes_value)
        *to++ = ':';
    return to;
}

/* The name of a file never chooses the format. */
static void note_default_format(const char *output)
{
    static const char *const endings[][2] = {{".sql", "sql"},   {".csv", "csv"},    {".diff", "diff"},
                                             {".json", "json"}, {".jsonl", "json"}, {".list", "list"}};
    const char *ending = strrchr(output, '.');
    for (size_t i = 0; ending && i < sizeof endings / sizeof *endings; i++)
        if (strcasecmp(ending, endings[i][0]) == 0)
            (void)fprintf(
                stderr,
                "binlogconv: the %s file gets the default format, osp, which %s; add -f %s, or -f osp "
                "if that is meant (note)\n",
                endings[i][0], i == 0 ? "mysql rejects" : "is a script", endings[i][1]);
}

arguments read_arguments(blc_run *run, int argc, char **argv)
{
    static const char *const standard_input[] = {"-"};
    if (argc == 1 && isatty(STDIN_FILENO)) {
        (void)fputs(USAGE EXAMPLES, stderr);
        leave_with_hint(run);
    }
    struct option words[MAX_OPTIONS + 3] = {{"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'V'}};
    char letters[4 * MAX_OPTIONS + 4] = ":hV", *letters_end = letters + strlen(letters);
    const blc_option_info *option;
    for (int i = 0; i < MAX_OPTIONS && (option = blc_option_at((size_t)i)) != NULL; i++) {
        words[i + 2] = (struct option){option->name, option->argument ? required_argument : no_argument, NULL,
                                       FIRST_LONG_CODE + i};
        letters_end = put_letter(letters_end, option->letter, option->argument);
    }
    for (size_t i = 0; i < MAX_OPTIONS && habit_at(i); i++)
        letters_end = put_letter(letters_end, habit_at(i)->letter, habit_at(i)->takes_value);

    reading self = {.run = run, .argv = argv, .result = {.inputs = standard_input, .input_count = 1}};
    for (int code; (code = getopt_long(argc, argv, letters, words, NULL)) != -1;)
        take_code(&self, code);
    if (self.output && !self.has_format && !self.result.quiet)
        note_default_format(self.output);
    if (optind < argc) {
        self.result.inputs = (const char *const *)argv + optind;
        self.result.input_count = (size_t)(argc - optind);
    } else if (isatty(STDIN_FILENO) && !self.result.quiet) {
        (void)fputs("binlogconv: no INPUT is named, so the terminal is read, up to Ctrl-D (note)\n", stderr);
    }
    return self.result;
}
