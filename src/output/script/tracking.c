#include "output/script/tracking.h"

#include <inttypes.h>
#include <stdio.h>

#include "event/log_name.h"
#include "output/script/checks.h"
#include "output/script/restart_table.h"

enum { LONGEST_NAME = 64, FIRST_POSITION = 4, LOCK_SECONDS = 60, SHOWN_OF_STATEMENT = 160 };

#define REFUSAL "@binlogconv_refusal"

/* The option as SQL. Its names are plain ASCII, so they mean the same in every character set. */
typedef struct table_name {
    char sql[2 * LONGEST_NAME + sizeof "``.``"];
} table_name;

static size_t name_length(const char *text)
{
    return strspn(text, "0123456789$-_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
}

blc_status blc_tracking_check_option(const blc_options *options, blc_report *report)
{
    const char *text = options->checkpoint;
    size_t database = name_length(text), table = text[database] == '.' ? name_length(text + database + 1) : 0;
    if (database > 0 && database <= LONGEST_NAME && table > 0 && table <= LONGEST_NAME &&
        !text[database + 1 + table])
        return BLC_OK;
    return blc_fail(
        report, BLC_USAGE,
        "--checkpoint: '%s' is not DB.TABLE in ASCII letters, digits, _, - and $, such as recovery.place",
        text);
}

static table_name name_table(const blc_options *options)
{
    table_name name;
    const uint8_t *text = (const uint8_t *)options->checkpoint,
                  *dot = text + name_length(options->checkpoint);
    char *to = blc_put_bytes(BLC_PUT(name.sql, "`"), blc_bytes_between(text, dot));
    *BLC_PUT(blc_put_bytes(BLC_PUT(to, "`.`"), blc_bytes_of((const char *)dot + 1)), "`") = '\0';
    return name;
}

typedef struct decimal {
    char digits[BLC_NUMBER_SIZE + 1];
} decimal;

static decimal spell(uint64_t number)
{
    decimal text;
    *blc_put_unsigned(text.digits, number) = '\0';
    return text;
}

static void set_place(blc_log_place *place, const char *log, uint64_t position)
{
    if (strcmp(place->log, log) != 0)
        (void)snprintf(place->log, sizeof place->log, "%s", log);
    place->position = position;
}

void blc_tracking_add_place(const blc_options *options, blc_buffer *out, blc_style style, const char *log,
                            uint64_t position)
{
    decimal number = spell(position);
    const char *values[BLC_RESTART_FIELD_COUNT] = {
        [BLC_RESTART_DELIVERED_LOG] = log, [BLC_RESTART_DELIVERED_POSITION] = number.digits};
    blc_restart_add_update(out, name_table(options).sql, 1, values);
    blc_add_end(out, style);
}

/* Writes all of row 1. */
static void add_row(const blc_tracking *self, blc_buffer *out, blc_style style, const blc_log_place *second,
                    const char *doubt)
{
    decimal position = spell(self->place.position), second_position = spell(second->position);
    const char *values[BLC_RESTART_FIELD_COUNT] = {
        [BLC_RESTART_DELIVERED_LOG] = self->place.log,
        [BLC_RESTART_DELIVERED_POSITION] = position.digits,
        [BLC_RESTART_RESUME_LOG] = second->log,
        [BLC_RESTART_RESUME_POSITION] = second_position.digits,
        [BLC_RESTART_IN_DOUBT] = doubt,
    };
    blc_restart_add_update(out, name_table(self->options).sql, 1, values);
    blc_add_end(out, style);
}

static void add_commit(blc_buffer *out, blc_style style)
{
    BLC_ADD(out, "COMMIT");
    blc_add_send(out, style);
}

void blc_tracking_store(blc_tracking *self, blc_buffer *out, blc_style style)
{
    if (self->is_marked)
        add_row(self, out, style, &(blc_log_place){0}, "");
    else
        blc_tracking_add_place(self->options, out, style, self->place.log, self->place.position);
    self->is_marked = false;
    self->is_stored = !self->next_log[0];
}

void blc_tracking_store_alone(blc_tracking *self, blc_buffer *out, blc_style style)
{
    blc_log_place second = {0};
    if (self->next_log[0])
        set_place(&second, self->next_log, FIRST_POSITION);
    add_row(self, out, style, &second, "");
    add_commit(out, style);
    self->is_stored = true;
    self->is_marked = false;
}

/* Whether the place in the columns that start with `prefix` lies from the script's start to self->place. */
static void add_match(const blc_tracking *self, blc_buffer *out, const char *prefix)
{
    bool one_log = strcmp(self->start.log, self->place.log) == 0;
    blc_buffer_printf(out, "(%s_log=", prefix);
    blc_restart_add_value(out, self->place.log);
    blc_buffer_printf(out, " AND %s_position+0 BETWEEN %" PRIu64 " AND %" PRIu64, prefix,
                      one_log ? self->start.position : 0, self->place.position);
    if (!one_log) {
        blc_buffer_printf(out, " OR %s_log=", prefix);
        blc_restart_add_value(out, self->start.log);
        blc_buffer_printf(out, " AND %s_position+0>=%" PRIu64, prefix, self->start.position);
    }
    BLC_ADD(out, ")");
}

/* Sets REFUSAL to why the script may not run, or to NULL. A script that starts with a statement in doubt may
 * be the one that left the doubt. So it runs only if it names its start, and the doubt has been shown. */
static void add_verdict(const blc_tracking *self, blc_buffer *out, const char *table)
{
    BLC_ADD(out, "SET " REFUSAL "=(SELECT CASE WHEN format<>'" BLC_RESTART_FORMAT_VERSION
                 "' THEN 'the --checkpoint table is of a later binlogconv'\n  WHEN ");
    add_match(self, out, "delivered");
    BLC_ADD(out, " AND (LENGTH(in_doubt)=0");
    if (self->options->start_position)
        blc_buffer_printf(out, " OR (SELECT LENGTH(in_doubt) FROM %s WHERE id=2)>0", table);
    BLC_ADD(out, ") OR ");
    add_match(self, out, "resume");
    BLC_ADD(out,
            " THEN NULL\n  WHEN LENGTH(in_doubt)=0 THEN CONCAT('the replay stands elsewhere: convert with "
            "--start-position=',delivered_log,':',delivered_position,' or empty the --checkpoint table')\n"
            "  WHEN LENGTH(resume_log)=0 THEN CONCAT('take back any change to MyISAM or the like from one "
            "rolled-back transaction: --start-position=',delivered_log,':',delivered_position,' It has: ',"
            "in_doubt)\n"
            "  ELSE CONCAT('a statement may have run. If not: --start-position=',delivered_log,':',"
            "delivered_position,' If so: --start-position=',resume_log,':',resume_position,' It is: ',"
            "in_doubt) END");
    blc_buffer_printf(out, " FROM %s WHERE id=1)", table);
}

/* The script's opening, for a first statement at self->place. */
static void add_check(blc_tracking *self, blc_buffer *out)
{
    const blc_options *options = self->options;
    blc_style style = options->format == BLC_FORMAT_OSP ? BLC_STYLE_OSP : BLC_STYLE_SQL;
    table_name table = name_table(options);
    self->has_checked = true;
    /* The server goes on with a statement after its client is killed. */
    blc_check_open(out);
    blc_buffer_printf(out, "GET_LOCK(CONCAT('binlogconv ',CRC32('%s')),%d)", options->checkpoint,
                      LOCK_SECONDS);
    blc_check_close(out, style,
                    BLC_LITERAL("another session with this --checkpoint is still at work: try again later"));
    blc_buffer_printf(out, "CREATE DATABASE IF NOT EXISTS `%.*s`", (int)name_length(options->checkpoint),
                      options->checkpoint);
    blc_add_end(out, style);
    blc_restart_add_create(out, table.sql);
    blc_add_end(out, style);

    blc_buffer_printf(out,
                      "INSERT IGNORE INTO %s SET id=1,format='" BLC_RESTART_FORMAT_VERSION
                      "',in_doubt=X'',delivered_position='%" PRIu64 "',delivered_log=",
                      table.sql, self->place.position);
    blc_restart_add_value(out, self->place.log);
    blc_add_end(out, style);
    add_verdict(self, out, table.sql);
    blc_add_end(out, style);
    blc_buffer_printf(out, "REPLACE INTO %s SET id=2,in_doubt=" REFUSAL, table.sql);
    blc_add_end(out, style);
    BLC_ADD_STATEMENT(out, style, "COMMIT");
    blc_check_open(out);
    BLC_ADD_STATEMENT(out, style, REFUSAL " IS NULL,@@sql_mode,CONCAT('binlogconv: '," REFUSAL "))");
    blc_tracking_store_alone(self, out, style);
}

static bool has_other_start(const blc_options *options)
{
    return options->from_dump || options->start_after || options->start_datetime ||
           options->include_gtids.count + options->exclude_gtids.count + options->transactions.count > 0;
}

static void find_start(blc_tracking *self, const char *first_log)
{
    const blc_options *options = self->options;
    if (options->start_position && blc_log_place_parse(&self->start, blc_bytes_of(options->start_position))) {
        if (!self->start.log[0])
            set_place(&self->start, first_log, self->start.position);
    } else if (!has_other_start(options)) {
        set_place(&self->start, first_log, FIRST_POSITION);
    }
    self->place = self->start;
}

/* Whether nothing between the place and this event can have been left out for lying too late. */
static bool follows_place(const blc_tracking *self, const blc_event *event)
{
    const blc_options *options = self->options;
    bool in_same_log = strcmp(event->log->name, self->place.log) == 0;
    if (options->stop_position || options->stop_datetime || options->stop_before ||
        options->include_gtids.count + options->transactions.count > 0)
        return in_same_log && event->position == self->place.position;
    return in_same_log || strcmp(event->log->name, self->next_log) == 0;
}

void blc_tracking_mark(blc_tracking *self, const blc_event *event)
{
    const char *name = event->log->name;
    if (name && event->kind == BLC_EVENT_LOG_START && !self->place.log[0])
        find_start(self, name);
    bool stops = event->kind == BLC_EVENT_STOP;
    if (!name || (event->kind != BLC_EVENT_ROTATE && !stops) || !follows_place(self, event))
        return;
    blc_log_name next = blc_log_name_parse(stops ? blc_bytes_of(name) : event->data);
    if (next.number != 0 && snprintf(self->next_log, sizeof self->next_log, BLC_LOG_NAME_FORMAT, next.stem,
                                     next.number + stops) > 0)
        self->is_stored = false;
}

void blc_tracking_pass(blc_tracking *self, const blc_transaction_info *info)
{
    set_place(&self->place, info->log->name, info->end_position);
    self->next_log[0] = '\0';
    self->is_stored = false;
}

static blc_status stop_at_data_statement(void *context, blc_event *event)
{
    (void)context;
    return event->kind == BLC_EVENT_STATEMENT && blc_statement_changes_data(event->statement) ? BLC_STOPPED
                                                                                              : BLC_OK;
}

/* A server logs the rows of a table without transactions apart, but a statement on one in its transaction.
 * MariaDB says where it has not, and MySQL gives no such transaction a GTID. */
static blc_status find_doubt(blc_tracking *self, blc_transaction *transaction, blc_report *report)
{
    const blc_transaction_info *info = &transaction->info;
    /* One that ends in a statement, not an Xid, changes tables without transactions. */
    self->in_doubt = !info->enclosed || info->defines || info->rolled_back || info->has_end_time;
    bool vouched = info->id.gtid.kind == BLC_GTID_MYSQL || (info->id.transactional && !info->xa);
    blc_status status = self->in_doubt || vouched
                            ? BLC_OK
                            : blc_spool_each(&transaction->events, stop_at_data_statement, NULL, report);
    self->may_leave_part = status == BLC_STOPPED;
    return self->may_leave_part ? BLC_OK : status;
}

blc_status blc_tracking_see(blc_tracking *self, blc_transaction *transaction, blc_buffer *out,
                            blc_report *report)
{
    const blc_transaction_info *info = &transaction->info;
    const char *log = blc_transaction_first_log(info)->name;
    if (!log || !info->log->name)
        return blc_fail(
            report, BLC_REFUSED,
            "--checkpoint needs the name of the log: give the binary log itself, under its own name");
    if (!self->start.log[0])
        set_place(&self->start, log, info->position);
    if (blc_spool_is_empty(&transaction->events)) {
        blc_tracking_pass(self, info);
    } else if (!self->has_checked) {
        set_place(&self->place, log, info->position);
        self->next_log[0] = '\0';
        add_check(self, out);
    }
    return find_doubt(self, transaction, report);
}

/* Describes the first change of a transaction, in the buffer that is its context. */
static blc_status describe_change(void *context, blc_event *event)
{
    blc_buffer *text = context;
    if (text->size == 0 && event->kind == BLC_EVENT_ROWS)
        blc_buffer_printf(text, "(perhaps in part) a change to %s.%s", event->table->database,
                          event->table->name);
    if (text->size > 0 || event->kind != BLC_EVENT_STATEMENT)
        return BLC_OK;
    if (blc_statement_changes_data(event->statement))
        BLC_ADD(text, "(perhaps in part) ");
    for (size_t i = 0; i < event->data.size && i < SHOWN_OF_STATEMENT; i++)
        blc_buffer_add_byte(text, event->data.data[i] < ' ' ? ' ' : event->data.data[i]);
    return BLC_OK;
}

blc_status blc_tracking_open(blc_tracking *self, blc_transaction *transaction, blc_buffer *out,
                             blc_style style, blc_report *report)
{
    const blc_transaction_info *info = &transaction->info;
    if (!self->in_doubt && !self->may_leave_part)
        return BLC_OK;
    blc_buffer found = {0}, words = {0};
    blc_log_place end = {0};
    blc_status status = blc_spool_each(&transaction->events, describe_change, &found, report);
    blc_check_add_words(&words, found.size ? blc_buffer_text(&found) : "?");
    set_place(&self->place, blc_transaction_first_log(info)->name, info->position);
    if (self->in_doubt)
        set_place(&end, info->log->name, info->end_position);
    add_row(self, out, style, &end, blc_buffer_text(&words));
    add_commit(out, style);
    self->is_marked = true;
    out->failed |= found.failed || words.failed;
    blc_buffer_free(&found);
    blc_buffer_free(&words);
    return status;
}

void blc_tracking_finish(blc_tracking *self, blc_buffer *out)
{
    if (!self->place.log[0])
        return;
    if (!self->has_checked)
        add_check(self, out);
    else if (!self->is_stored)
        blc_tracking_store_alone(self, out,
                                 self->options->format == BLC_FORMAT_OSP ? BLC_STYLE_OSP : BLC_STYLE_SQL);
}
