/* The one table of options. The command line, --help, and the tests of the man page and completions read it.
 */
#include "options/options.h"

#include <inttypes.h>
#include <sched.h>
#include <strings.h>

#include "base/checksum.h"
#include "base/cursor.h"

typedef enum value_kind {
    FLAG,    /* bool */
    TEXT,    /* const char * */
    TEXTS,   /* blc_strings */
    COUNT,   /* uint64_t, at least 1 */
    CHOICE,  /* unsigned: the index of one of `words` */
    CHOICES, /* unsigned: a bit for each of `words` in a list */
} value_kind;

typedef struct option {
    blc_option_info info;
    value_kind kind;
    size_t offset;
    const char *words; /* with commas between */
} option;

#define AT(field) offsetof(blc_options, field)

static const option table[] = {
    {{"format", 'f', "FORMAT", "osp (default), sql, list, diff, csv, json, summary...", "Output"},
     CHOICE,
     AT(format),
     "osp,sql,json,th2,summary,summary-json,list,diff,csv"},
    {{"output", 'o', "FILE", "write to FILE, which appears whole or not at all", NULL},
     TEXT,
     AT(output),
     NULL},
    {{"output-dir", 'O', "DIR", "write one file per log; a second run does what is missing", NULL},
     TEXT,
     AT(output_dir),
     NULL},

    {{"schema", 's', "FILE", "take definitions from this dump or directory (repeatable)",
      "Table definitions"},
     TEXTS,
     AT(schemas),
     NULL},
    {{"schema-database", 0, "NAME", "the database of definitions that name none (repeatable)", NULL},
     TEXTS,
     AT(schema_databases),
     NULL},
    {{"save-schema", 0, "FILE", "write the definitions in force at the end", NULL},
     TEXT,
     AT(save_schema),
     NULL},

    {{"keyring", 0, "FILE", "decrypt logs with this key file of their server (repeatable)", "Encrypted logs"},
     TEXTS,
     AT(keyrings),
     NULL},
    {{"keyring-password-file", 0, "FILE", "the password of MariaDB's encrypted key file", NULL},
     TEXT,
     AT(keyring_password_file),
     NULL},

    {{"undo", 'u', NULL, "write the script that takes the selected changes back", "Scripts"},
     FLAG,
     AT(undo),
     NULL},
    {{"conflicts", 0, "ACTION", "stop (default) an undo at rows changed since, or skip", NULL},
     CHOICE,
     AT(conflicts),
     "stop,skip"},
    {{"rows", 0, "STYLE", "auto (default), sql (never BINLOG) or binlog (always)", NULL},
     CHOICE,
     AT(rows),
     "auto,sql,binlog"},
    {{"merge", 0, "N", "join up to N transactions into one commit", NULL}, COUNT, AT(merge), NULL},
    {{"compact", 0, NULL, "write only the net effect, each row once", NULL}, FLAG, AT(compact), NULL},
    {{"checkpoint", 0, "DB.TABLE", "keep the replay's place in this table, to go on from", NULL},
     TEXT,
     AT(checkpoint),
     NULL},
    {{"check-rows", 0, NULL, "stop the replay at a row that is not as the log has it", NULL},
     FLAG,
     AT(check_rows),
     NULL},
    {{"annotate", 0, NULL, "add comments: position, time, GTID, original statement", NULL},
     FLAG,
     AT(annotate),
     NULL},
    {{"keep-gtids", 0, NULL, "replay each transaction under its own GTID", NULL}, FLAG, AT(keep_gtids), NULL},
    {{"disable-log-bin", 'D', NULL, "keep the replay out of the target's own binary log", NULL},
     FLAG,
     AT(disable_log_bin),
     NULL},
    {{"local-load", 0, "DIR", "put the contents of LOAD DATA statements in DIR", NULL},
     TEXT,
     AT(local_load),
     NULL},

    {{"transaction", 0, "ID", "only this one, by its LOG:POS or GTID (repeatable)", "Selecting transactions"},
     TEXTS,
     AT(transactions),
     NULL},
    {{"exclude-transaction", 0, "ID", "all but this one (repeatable)", NULL},
     TEXTS,
     AT(exclude_transactions),
     NULL},
    {{"start-position", 0, "LOG:POS", "from this place, as in bin.000007:4711", NULL},
     TEXT,
     AT(start_position),
     NULL},
    {{"stop-position", 0, "LOG:POS", "up to this place", NULL}, TEXT, AT(stop_position), NULL},
    {{"start-datetime", 0, "TIME", "from this time: 14:05, '20 minutes ago', ISO 8601", NULL},
     TEXT,
     AT(start_datetime),
     NULL},
    {{"stop-datetime", 0, "TIME", "before this time", NULL}, TEXT, AT(stop_datetime), NULL},
    {{"include-gtids", 0, "SET", "only these GTIDs", NULL}, TEXTS, AT(include_gtids), NULL},
    {{"exclude-gtids", 0, "SET", "all but these GTIDs", NULL}, TEXTS, AT(exclude_gtids), NULL},
    {{"server-id", 0, "N", "only those first run on this server", NULL}, TEXTS, AT(server_ids), NULL},
    {{"thread-id", 0, "N", "only those of this connection", NULL}, TEXTS, AT(thread_ids), NULL},

    {{"database", 'd', "NAME", "only changes to tables of this database", "Selecting changes"},
     TEXTS,
     AT(databases),
     NULL},
    {{"table", 't', "REGEX", "only tables whose whole db.table, or name, matches", NULL},
     TEXTS,
     AT(tables),
     NULL},
    {{"exclude-table", 0, "REGEX", "all but those tables", NULL}, TEXTS, AT(exclude_tables), NULL},
    {{"operation", 0, "LIST", "only insert, update, delete or statement", NULL},
     CHOICES,
     AT(operations),
     "insert,update,delete,statement"},
    {{"where", 0, "COLUMN=VALUE", "only the history of the rows that have this value", NULL},
     TEXTS,
     AT(wheres),
     NULL},
    {{"omit-column", 0, "REGEX", "keep each matching db.table.column out of the output", NULL},
     TEXTS,
     AT(omit_columns),
     NULL},
    {{"rewrite-db", 0, "OLD->NEW", "rename a database", NULL}, TEXTS, AT(rewrite_dbs), NULL},

    {{"from-dump", 0, "FILE", "start where this dump or backup ends", "Recovery"}, TEXT, AT(from_dump), NULL},
    {{"start-after", 0, "SET", "start where a backup with this GTID set ends", NULL},
     TEXT,
     AT(start_after),
     NULL},
    {{"stop-before", 0, "REGEX", "stop before the transaction whose statement matches", NULL},
     TEXT,
     AT(stop_before),
     NULL},
    {{"skip", 0, "REGEX", "leave out each transaction whose statement matches", NULL},
     TEXTS,
     AT(skips),
     NULL},

    /* The words are in the order of blc_allowance. */
    {{"allow", 0, "LIST", "go on past gaps, truncated, lossy, missing-rows...", "Running"},
     CHOICES,
     AT(allowed),
     "gaps,truncated,lossy,incomplete-undo,missing-rows,duplicate-rows"},
    {{"jobs", 'j', "N", "use N threads (default: all cores)", NULL}, COUNT, AT(jobs), NULL},
    {{"quiet", 'q', NULL, "give no notes", NULL}, FLAG, AT(quiet), NULL},
    {{"progress", 0, NULL, "show progress even if standard error is no terminal", NULL},
     FLAG,
     AT(progress),
     NULL},
};

const blc_option_info *blc_option_at(size_t index)
{
    return index < BLC_COUNT(table) ? &table[index].info : NULL;
}

static blc_status find_word(const option *entry, blc_bytes word, unsigned *index, blc_report *report)
{
    blc_cursor words = blc_cursor_over(blc_bytes_of(entry->words));
    for (*index = 0; words.left > 0; ++*index) {
        blc_bytes known = blc_cursor_until(&words, ',');
        if (known.size == word.size &&
            strncasecmp((const char *)known.data, (const char *)word.data, word.size) == 0)
            return BLC_OK;
    }
    return blc_fail(report, BLC_USAGE, "--%s: '%.*s' is not one of %s", entry->info.name, BLC_SHOW(word),
                    entry->words);
}

static blc_status parse_choices(const option *entry, const char *value, unsigned *bits, blc_report *report)
{
    blc_cursor list = blc_cursor_over(blc_bytes_of(value));
    do {
        unsigned index;
        BLC_TRY(find_word(entry, blc_cursor_until(&list, ','), &index, report));
        *bits |= 1U << index;
    } while (list.left > 0);
    return BLC_OK;
}

static blc_status parse_number(const option *entry, const char *value, uint64_t *number, blc_report *report)
{
    blc_cursor digits = blc_cursor_over(blc_bytes_of(value));
    if (blc_cursor_number(&digits, number) && digits.left == 0 && *number > 0)
        return BLC_OK;
    return blc_fail(report, BLC_USAGE, "--%s: '%s' is not a whole number above 0", entry->info.name, value);
}

static blc_status keep_text(blc_options *options, const option *entry, const char *value, void *field,
                            blc_report *report)
{
    if (value[0] == '\0')
        return blc_fail(report, BLC_USAGE, "--%s: the value is empty", entry->info.name);
    if (!options->owner)
        options->owner = blc_object_new(sizeof(blc_object), NULL);
    const char *copy = options->owner ? blc_object_copy(options->owner, blc_bytes_of(value)) : NULL;
    if (!copy)
        return blc_fail_memory(report);
    if (entry->kind == TEXT) {
        if (*(const char **)field)
            return blc_fail(report, BLC_USAGE, "--%s is given twice", entry->info.name);
        *(const char **)field = copy;
        return BLC_OK;
    }
    blc_strings *list = field;
    if ((list->count & (list->count - 1)) == 0) { /* full at each power of two */
        const char **items = blc_object_allocate(options->owner, list->count * 2 + 1, sizeof *items);
        if (!items)
            return blc_fail_memory(report);
        list->items = list->count ? memcpy(items, list->items, list->count * sizeof *items) : items;
    }
    list->items[list->count++] = copy;
    return BLC_OK;
}

blc_status blc_options_set(blc_options *options, const char *name, const char *value, blc_report *report)
{
    const option *entry = table;
    while (strcmp(entry->info.name, name) != 0)
        if (++entry == table + BLC_COUNT(table))
            return blc_fail(report, BLC_USAGE, "there is no option --%s", name);
    if (!value != (entry->kind == FLAG))
        return blc_fail(report, BLC_USAGE, "--%s %s", name, value ? "takes no value" : "needs a value");

    void *field = (char *)options + entry->offset;
    if (!value) {
        *(bool *)field = true;
        return BLC_OK;
    }
    if (entry->kind == COUNT)
        return parse_number(entry, value, field, report);
    if (entry->kind == CHOICE)
        return find_word(entry, blc_bytes_of(value), field, report);
    return entry->kind == CHOICES ? parse_choices(entry, value, field, report)
                                  : keep_text(options, entry, value, field, report);
}

static const char *find_conflict(const blc_options *options)
{
    bool is_script = options->format == BLC_FORMAT_OSP || options->format == BLC_FORMAT_SQL;
    if (options->keyring_password_file && options->keyrings.count == 0)
        return "--keyring-password-file needs --keyring";
    if (options->output && options->output_dir)
        return "--output and --output-dir exclude each other";
    bool previews = options->undo && options->format == BLC_FORMAT_DIFF;
    if (options->undo && !is_script && !previews)
        return "--undo needs --format=osp or --format=sql, or --format=diff for a preview";
    if (options->conflicts != BLC_CONFLICTS_STOP && !options->undo)
        return "--conflicts needs --undo";
    if (!is_script && !previews &&
        (options->merge || options->compact || options->check_rows || options->keep_gtids ||
         options->rows != BLC_ROWS_AUTO))
        return "--rows, --merge, --compact, --check-rows and --keep-gtids need --format=osp or "
               "--format=sql";
    if (options->disable_log_bin && !is_script && !previews)
        return "--disable-log-bin needs --format=osp or --format=sql";
    if (options->checkpoint && (!is_script || options->undo || options->output_dir))
        return "--checkpoint is for one script that replays: --format=osp or sql, without --undo or "
               "--output-dir";
    if (options->checkpoint && options->keep_gtids)
        return "--checkpoint and --keep-gtids exclude each other: the table's changes would need GTIDs of "
               "their own";
    if (options->keep_gtids && options->merge > 1)
        return "--keep-gtids and --merge exclude each other: one commit has one GTID";
    if (options->keep_gtids && options->compact)
        return "--keep-gtids and --compact exclude each other: one commit has one GTID";
    if (options->undo && options->keep_gtids)
        return "--undo and --keep-gtids exclude each other: an undo is a new transaction";
    if (options->from_dump && options->start_after)
        return "--from-dump and --start-after exclude each other: give the dump with --schema";
    if (options->undo && options->output_dir)
        return "--undo and --output-dir exclude each other: an undo is one script for all logs";
    return NULL;
}

blc_status blc_options_settle(blc_options *options, blc_report *report)
{
    enum { MOST_JOBS_ANYWHERE = 64 };
    const char *conflict = find_conflict(options);
    if (conflict)
        return blc_fail(report, BLC_USAGE, "%s", conflict);
    cpu_set_t cores;
    uint64_t core_count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint64_t)CPU_COUNT(&cores) : 1;
    if (options->jobs == 0)
        options->jobs = core_count;
    if (options->jobs > MOST_JOBS_ANYWHERE && options->jobs > core_count)
        return blc_fail(report, BLC_USAGE,
                        "-j or --jobs is the number of threads, and %" PRIu64
                        " are too many; mysqlbinlog's -j is "
                        "--start-position here",
                        options->jobs);
    return BLC_OK;
}

static bool shapes_output(const option *entry)
{
    size_t at = entry->offset;
    return at != AT(output) && at != AT(output_dir) && at != AT(save_schema) && at != AT(jobs) &&
           at != AT(quiet) && at != AT(progress) && at != AT(keyrings) && at != AT(keyring_password_file);
}

static uint64_t sum_value(uint64_t sum, value_kind kind, const void *field)
{
    const blc_strings *list = field;
    switch (kind) {
    case FLAG:
        return blc_sum_number(sum, *(const bool *)field);
    case TEXT:
        return blc_sum_text(sum, *(const char *const *)field);
    case COUNT:
        return blc_sum_number(sum, *(const uint64_t *)field);
    case CHOICE:
    case CHOICES:
        return blc_sum_number(sum, *(const unsigned *)field);
    case TEXTS:
        break;
    }
    for (size_t i = 0; i < list->count; i++)
        sum = blc_sum_text(sum, list->items[i]);
    return blc_sum_number(sum, list->count);
}

uint64_t blc_options_sum(uint64_t sum, const blc_options *options)
{
    for (const option *entry = table; entry < table + BLC_COUNT(table); entry++)
        if (shapes_output(entry))
            sum = sum_value(sum, entry->kind, (const char *)options + entry->offset);
    return sum;
}

void blc_options_free(blc_options *options)
{
    blc_release(options->owner);
    *options = (blc_options){0};
}
