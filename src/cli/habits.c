#include "cli/habits.h"

#include <string.h>

#define READING "--format=diff shows the rows to a person, and --format=sql writes a script for mysql"
#define OFFLINE                                                                                              \
    "this program reads only files: fetch them with mysqlbinlog --read-from-remote-server --raw, or follow " \
    "the server with binlogconv-relay"
#define NO_SETTINGS "this program reads no option file and needs no login: leave it out"
#define BY_GTID "select with --include-gtids, --exclude-gtids or --server-id"

/* A name that ends in "-" stands for all that start so. */
static const habit habits[] = {
    {"result-file", 'r', true, "output", NULL},
    {"local-load", 'l', true, "local-load", NULL},
    {"skip-gtids", 0, false, NULL, NULL},
    {"no-defaults", 0, false, NULL, NULL},
    {"no-login-paths", 0, false, NULL, NULL},
    {"verify-binlog-checksum", 'c', false, NULL, NULL},
    {"force-if-open", 'F', false, NULL, NULL},
    {"gtid-strict-mode", 0, false, NULL, NULL},
    {"skip-gtid-strict-mode", 0, false, NULL, NULL},
    {"skip-annotate-row-events", 0, false, NULL, NULL},
    {"binlog-row-event-max-size", 0, true, NULL, NULL},
    {"character-sets-dir", 0, true, NULL, NULL},
    {"open-files-limit", 0, true, NULL, NULL},

    {"flashback", 'B', false, NULL, "use --undo --format=sql, or preview it with --undo --format=diff"},
    {"verbose", 'v', false, NULL, READING},
    {"base64-output", 0, false, NULL, READING},
    {"hexdump", 'H', false, NULL, READING},
    {"short-form", 0, false, NULL, "--format=list gives a line for each transaction"},
    {"print-row-count", 0, false, NULL, "--format=list counts the rows of each transaction"},
    {"print-row-event-positions", 0, false, NULL, "--format=list gives the place of each transaction"},
    {"print-table-metadata", 0, false, NULL, "--save-schema writes the definitions of the tables"},
    {"table", 'T', false, NULL, "use -t or --table"},
    {"offset", 0, false, NULL, "use --start-position, with a place from --format=list"},
    {"to-last-log", 0, false, NULL, "give the directory of the logs, or their .index file"},
    {"force-read", 0, false, NULL, "--allow turns some stops into warnings, and each message says which"},
    {"idempotent", 0, false, NULL, "--allow=missing-rows lets a script pass over rows that are not there"},
    {"require-row-format", 0, false, NULL, "--format=list --operation=statement shows what is not in rows"},
    {"set-charset", 0, false, NULL, "a script sets each statement's character set itself: leave it out"},
    {"do-", 0, false, NULL, BY_GTID},
    {"ignore-", 0, false, NULL, BY_GTID},
    {"defaults-", 0, false, NULL, NO_SETTINGS},
    {"print-defaults", 0, false, NULL, NO_SETTINGS},
    {"login-path", 0, false, NULL, NO_SETTINGS},
    {"read-from-", 'R', false, NULL, OFFLINE},
    {"stop-never", 0, false, NULL, OFFLINE},
    {"stop-never-", 0, false, NULL, OFFLINE},
    {"connection-server-id", 0, false, NULL, OFFLINE},
    {"raw", 0, false, NULL, OFFLINE},
    {"host", 0, false, NULL, OFFLINE},
    {"port", 'P', false, NULL, OFFLINE},
    {"socket", 'S', false, NULL, OFFLINE},
    {"protocol", 0, false, NULL, OFFLINE},
    {"user", 0, false, NULL, OFFLINE},
    {"password", 'p', false, NULL, OFFLINE},
    {"compress", 'C', false, NULL, OFFLINE},
    {"ssl", 0, false, NULL, OFFLINE},
    {"ssl-", 0, false, NULL, OFFLINE},
    {"tls-", 0, false, NULL, OFFLINE},
};

const habit *habit_at(size_t index)
{
    return index < sizeof habits / sizeof *habits ? &habits[index] : NULL;
}

const habit *habit_named(const char *name)
{
    const habit *each;
    for (size_t i = 0; (each = habit_at(i)) != NULL; i++) {
        size_t size = strlen(each->name);
        if (strncmp(name, each->name, each->name[size - 1] == '-' ? size : size + 1) == 0)
            break;
    }
    return each;
}

enum { LONGEST_NAME = 40 };

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* The fewest insertions, deletions, replacements and swaps of neighbours that make one of the other. */
static size_t count_edits(const char *a, const char *b)
{
    size_t edits[LONGEST_NAME + 1][LONGEST_NAME + 1];
    size_t a_size = strnlen(a, LONGEST_NAME), b_size = strnlen(b, LONGEST_NAME), last = 0;
    for (size_t i = 0; i <= a_size; i++) {
        for (size_t j = 0; j <= b_size; j++) {
            last = i == 0 || j == 0 ? i + j
                                    : least(least(edits[i - 1][j], edits[i][j - 1]) + 1,
                                            edits[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                last = least(last, edits[i - 2][j - 2] + 1);
            edits[i][j] = last;
        }
    }
    return last;
}

static void consider(const char *name, const char *candidate, const char **nearest, size_t *fewest)
{
    size_t edits = count_edits(name, candidate);
    if (edits < *fewest) {
        *fewest = edits;
        *nearest = candidate;
    }
}

const char *nearest_option(const char *name)
{
    const char *nearest = NULL;
    size_t fewest = strlen(name) * 2 / 5 + 1; /* any more, and it is another word */
    for (size_t i = 0; blc_option_at(i); i++)
        consider(name, blc_option_at(i)->name, &nearest, &fewest);
    for (size_t i = 0; habit_at(i); i++)
        if (!habit_at(i)->advice)
            consider(name, habit_at(i)->name, &nearest, &fewest);
    consider(name, "help", &nearest, &fewest);
    consider(name, "version", &nearest, &fewest);
    return nearest;
}
