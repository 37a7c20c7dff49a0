#include "cli/arguments.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_OPTIONS = 64,
    FIRST_LONG_CODE = 256, /* getopt's code for option N of the table is this + N */
    HELP_COLUMN = 24,
};

static void print_option(char letter, const char *name, const char *argument, const char *help)
{
    char spelling[64];
    (void)snprintf(spelling, sizeof spelling, "--%s%s%s", name, argument ? "=" : "",
                   argument ? argument : "");
    printf("  %c%c%c %-*s%s\n", letter ? '-' : ' ', letter ? letter : ' ', letter ? ',' : ' ', HELP_COLUMN,
           spelling, help);
}

static void print_help(void)
{
    printf("Usage: binlogconv [OPTION]... [INPUT]...\n"
           "Convert MySQL and MariaDB binary logs to SQL scripts, offline and exactly.\n\n"
           "An INPUT is a binary log or mysqlbinlog's text, compressed or not, or a tar,\n"
           "directory or .index file of them. With none, or '-', read standard input.\n");
    const blc_option_info *option;
    for (size_t i = 0; (option = blc_option_at(i)) != NULL; i++) {
        if (option->heading)
            printf("\n%s:\n", option->heading);
        print_option(option->letter, option->name, option->argument, option->help);
    }
    print_option('h', "help", NULL, "show this help");
    print_option('V', "version", NULL, "show the version");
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

/* getopt's own message would show the word as it is, control characters and all. */
static _Noreturn void reject(blc_run *run, int code, const char *word)
{
    const char letter[] = {'-', (char)optopt, '\0'};
    (void)fputs("binlogconv: option '", stderr);
    for (const char *at = optopt > 0 && optopt < FIRST_LONG_CODE && word[1] != '-' ? letter : word; *at; at++)
        (void)fputc(isprint((unsigned char)*at) ? *at : '?', stderr);
    (void)fputs(code == ':'                 ? "' needs a value\n"
                : optopt >= FIRST_LONG_CODE ? "' takes no value\n"
                                            : "' is unknown or ambiguous\n",
                stderr);
    leave_with_hint(run);
}

static const blc_option_info *find_option(int code)
{
    if (code >= FIRST_LONG_CODE)
        return blc_option_at((size_t)(code - FIRST_LONG_CODE));
    const blc_option_info *option;
    for (size_t i = 0; (option = blc_option_at(i)) != NULL && option->letter != code;)
        i++;
    return option;
}

arguments read_arguments(blc_run *run, int argc, char **argv)
{
    static const char *const standard_input[] = {"-"};
    struct option words[MAX_OPTIONS + 3] = {{"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'V'}};
    char letters[2 * MAX_OPTIONS + 4] = ":hV", *letters_end = letters + strlen(letters);
    const blc_option_info *option;
    for (int i = 0; i < MAX_OPTIONS && (option = blc_option_at((size_t)i)) != NULL; i++) {
        words[i + 2] = (struct option){option->name, option->argument ? required_argument : no_argument, NULL,
                                       FIRST_LONG_CODE + i};
        if (option->letter)
            *letters_end++ = option->letter;
        if (option->letter && option->argument)
            *letters_end++ = ':';
    }

    arguments result = {.inputs = standard_input, .input_count = 1};
    for (int code; (code = getopt_long(argc, argv, letters, words, NULL)) != -1;) {
        if (code == 'h')
            print_help();
        if (code == 'V')
            printf("binlogconv %s\n", blc_version());
        if (code == 'h' || code == 'V')
            leave(run, EXIT_SUCCESS);
        if (!(option = find_option(code)))
            reject(run, code, argv[optind - 1]);
        if (blc_run_set(run, option->name, option->argument ? optarg : NULL) != BLC_OK) {
            (void)fprintf(stderr, "binlogconv: %s\n", blc_run_error(run));
            leave_with_hint(run);
        }
        result.quiet |= strcmp(option->name, "quiet") == 0;
        result.writes_files |= strcmp(option->name, "output") == 0 || strcmp(option->name, "output-dir") == 0;
        result.progress |= strcmp(option->name, "progress") == 0;
    }
    if (optind < argc) {
        result.inputs = (const char *const *)argv + optind;
        result.input_count = (size_t)(argc - optind);
    }
    return result;
}
