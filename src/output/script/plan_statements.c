/* Planning the statements that change a script's session, or that cannot run as they were logged. */
#include "base/utf8.h"
#include "output/script/scheduled_events.h"
#include "output/script/state.h"
#include "sql/accounts.h"

static bool names_its_database(const blc_event *event)
{
    return event->statement == BLC_SQL_ALTER_DATABASE
               ? !blc_statement_lacks_database_name(event->data, event->session->dialect)
               : event->statement == BLC_SQL_CREATE_DATABASE || event->statement == BLC_SQL_DROP_DATABASE;
}

/* Whether a name may now stand for a table that its guards have not seen. */
static bool outdates_guards(const blc_event *event)
{
    blc_tokenizer tokenizer = blc_statement_open(event->data, event->session->dialect);
    bool alters = blc_sql_accept(&tokenizer, "ALTER");
    blc_token token;
    do {
        token = blc_sql_next(&tokenizer);
        if (blc_token_is(token, "RENAME") || blc_token_is(token, "VERSIONING"))
            return true;
    } while (alters && token.kind != BLC_TOKEN_END);
    return false;
}

/* A connection keeps its default database when another drops it. A statement that still has a name for it to
 * qualify shows that it was made again outside the log. */
static blc_status find_need_of_dropped_database(blc_script *self, const blc_event *event, bool *needed)
{
    blc_dialect dialect = event->session->dialect;
    blc_names *names = &self->names;
    BLC_TRY(
        blc_names_scan(names, blc_statement_open(event->data, dialect), event->statement, "", self->report));
    *needed = names->needs_default && blc_head_of(event->data, dialect, NULL).object == BLC_OF_VIEW;
    for (size_t i = 0; i < names->count; i++)
        *needed |= names->items[i].database.kind == BLC_TOKEN_END;
    if (*needed || !blc_statement_changes_data(event->statement) ||
        !(blc_sql_has_word(event->data, dialect, "DATABASE") ||
          blc_sql_has_word(event->data, dialect, "SCHEMA")))
        return BLC_OK;
    return blc_tolerate(
        self->report, BLC_ALLOW_LOSSY, blc_event_place(event),
        "the statement asks for the name of its default database, which had been dropped, and a "
        "replay gives it another");
}

static void keep(blc_settings *wanted, const blc_settings *current, blc_setting setting)
{
    wanted->known = (wanted->known & ~(1U << setting)) | (current->known & 1U << setting);
    wanted->values[setting] = current->values[setting];
}

static bool mentions_utf8mb4(blc_bytes sql)
{
    const uint8_t *end = sql.data + sql.size;
    for (const uint8_t *at = sql.data; (at = memchr(at, '4', (size_t)(end - at))) != NULL; at++)
        if (at - sql.data >= 2 && (at[-1] | 0x20) == 'b' && (at[-2] | 0x20) == 'm')
            return true;
    return false;
}

/* Leaves alone the settings that take a privilege, where the result cannot depend on them. That of a data
 * change may depend on the default collation through a trigger or a function. */
static void spare_privileges(blc_settings *wanted, const blc_settings *current, const blc_event *event)
{
    bool changes_data =
        blc_statement_changes_data(event->statement) || blc_statement_is_control(event->statement);
    blc_head head = changes_data ? (blc_head){0} : blc_head_of(event->data, event->session->dialect, NULL);
    bool shapes_table =
        head.object == BLC_OF_INDEX ||
        (head.object == BLC_OF_TABLE && (head.verb == BLC_HEAD_CREATE || head.verb == BLC_HEAD_ALTER));
    if (!changes_data && !mentions_utf8mb4(event->data))
        keep(wanted, current, BLC_SET_DEFAULT_COLLATION_FOR_UTF8MB4);
    if (!shapes_table || wanted->values[BLC_SET_SQL_REQUIRE_PRIMARY_KEY] != 0)
        keep(wanted, current, BLC_SET_SQL_REQUIRE_PRIMARY_KEY);
    if (head.verb != BLC_HEAD_CREATE || (head.object != BLC_OF_DATABASE && head.object != BLC_OF_OTHER))
        keep(wanted, current, BLC_SET_DEFAULT_TABLE_ENCRYPTION);
}

/* Writes the settings for a statement, and those parts of its context that cannot run under them. */
static blc_status enter_session(blc_script *self, blc_event *event)
{
    size_t start = self->text.size;
    BLC_TRY(blc_threads_enter(&self->threads, &self->text, self->style, event, self->report));
    self->unsent += self->text.size - start;
    start = self->text.size;
    bool needs_database = !names_its_database(event);
    if (needs_database && event->flags & BLC_DATABASE_GONE)
        BLC_TRY(find_need_of_dropped_database(self, event, &needs_database));
    if (!blc_is_ascii(event->context)) {
        blc_settings_for_names(&self->text, self->style, &self->settings);
        blc_add_context(&self->text, self->style, event->context);
        if (self->style == BLC_STYLE_PACKED)
            blc_add_flush(&self->text, self->style);
        event->context.size = 0;
    }
    blc_settings wanted = event->session->settings;
    spare_privileges(&wanted, &self->settings, event);
    if (self->explicit_defaults >= 0)
        blc_settings_put(&wanted, BLC_SET_EXPLICIT_DEFAULTS_FOR_TIMESTAMP, (uint64_t)self->explicit_defaults);
    blc_settings_for_statement(&self->text, self->style, &self->settings, &wanted, needs_database);
    blc_script_send_held_before(self, start);
    blc_script_forget_session(self);
    if (needs_database && blc_statement_changes_data(event->statement))
        self->session = blc_retain(event->session);
    else if (!needs_database &&
             event->statement != BLC_SQL_ALTER_DATABASE) /* the default database may be gone */
        self->settings.database[0] = '\0';
    return BLC_OK;
}

/* MySQL writes it among the table options, before any that the statement gave. Empty if there is none. */
static blc_bytes find_start_transaction(blc_bytes sql)
{
    blc_tokenizer words = blc_tokenizer_over(sql, (blc_dialect){0});
    for (blc_token token; (token = blc_sql_next(&words)).kind != BLC_TOKEN_END;)
        if (blc_token_is(token, "START") && blc_sql_accept(&words, "TRANSACTION"))
            return blc_bytes_between(token.text.data - 1, words.next);
    return (blc_bytes){0};
}

/* Run by a client this CREATE commits, so its rows get a transaction of their own, unless one GTID has to
 * cover both. */
static blc_status plan_written_create(blc_script *self, blc_event *event)
{
    blc_bytes sql = event->data, clause = find_start_transaction(sql);
    bool atomic = self->all_binlog && self->options->keep_gtids && clause.size > 0;
    if (!atomic && clause.size > 0) {
        self->sql.size = 0;
        blc_buffer_add(&self->sql, blc_bytes_between(sql.data, clause.data));
        blc_buffer_add(&self->sql, blc_bytes_between(clause.data + clause.size, sql.data + sql.size));
        BLC_TRY(blc_buffer_status(&self->sql, self->report));
        event->data = blc_buffer_bytes(&self->sql);
    }
    BLC_TRY(enter_session(self, event));
    blc_status status = blc_script_add_change(self, event, BLC_MARK_SEND);
    self->after_atomic_create = atomic;
    if (atomic)
        return status;
    if (self->options->keep_gtids && self->info->id.gtid.kind == BLC_GTID_MARIADB) {
        blc_note(self->report, blc_event_place(event),
                 "CREATE .. SELECT replays as two commits with one GTID: turn gtid_strict_mode off for it");
        blc_script_set_gtid(self); /* else the rows would take the GTID of the next transaction */
    }
    blc_script_add_begin(self);
    self->unsent = 1;
    return status;
}

static blc_status plan_view_as_utf8(blc_script *self, blc_event *event, blc_bytes query)
{
    blc_settings settings = event->session->settings;
    if (!blc_is_ascii(query))
        BLC_TRY(blc_tolerate(self->report, BLC_ALLOW_LOSSY, blc_event_place(event),
                             "the server logged this view's name in UTF-8 and its query in another character "
                             "set, so one of them will be garbled: create the view by hand"));
    blc_settings_put(&settings, BLC_SET_CHARACTER_SET_CLIENT, BLC_COLLATION_UTF8MB4);
    if (!(event->session = blc_session_new(&settings)))
        return blc_fail_memory(self->report);
    blc_status status = enter_session(self, event);
    if (status == BLC_OK)
        status = blc_script_add_change(self, event, BLC_MARK_SEND);
    blc_release(event->session);
    return status;
}

/* A fragment of a recent log, cut below the lines that set the session. */
static void note_lost_session(blc_script *self, const blc_event *event)
{
    if (self->noted_lost_session || event->log->version == 0 ||
        blc_settings_have(&event->session->settings, BLC_SET_SQL_MODE))
        return;
    blc_note(self->report, blc_event_place(event),
             "the text starts below its use and SET lines, so statements run under the target's default "
             "database, sql_mode and character set: for a part of a log, use --start-position on the whole");
    self->noted_lost_session = true;
}

/* For the names that are written around a statement. */
static blc_status check_names(blc_script *self, const blc_event *event)
{
    BLC_TRY(blc_check_names(self->style, blc_bytes_of(event->session->settings.database),
                            "the name of the default database", self->report));
    return blc_check_names(self->style, event->context, "the name of a user variable", self->report);
}

/* The binary log's front end has spelt out each account that the server logged. */
static blc_status check_accounts(blc_script *self, const blc_event *event)
{
    const blc_log *log = event->log;
    blc_token word = blc_find_current_account(event->data, event->session->dialect, log->mariadb);
    if (word.kind != BLC_TOKEN_END)
        return blc_tolerate(
            self->report, BLC_ALLOW_LOSSY, blc_event_place(event),
            "%.*s would mean the account that replays, and %s", BLC_SHOW(word.text),
            log->from_text ? "the text has lost which it was: convert the binary log instead"
                           : "the log does not say which it was: leave it out with --exclude-transaction, "
                             "and make the change by hand");
    if (blc_role_lacks_admin(event->data, event->session->dialect, log->mariadb))
        blc_note(self->report, blc_event_place(event),
                 "the account that replays becomes the administrator of this role: only the binary log says "
                 "who was");
    return BLC_OK;
}

blc_status blc_script_plan_unusual(blc_script *self, const blc_event *logged, bool plain)
{
    blc_statement_kind kind = logged->statement;
    blc_event event = *logged;
    BLC_TRY(check_names(self, logged));
    if (kind == BLC_SQL_DEFINE || kind == BLC_SQL_OTHER)
        BLC_TRY(check_accounts(self, logged));
    if (kind == BLC_SQL_DEFINE && outdates_guards(logged))
        blc_table_records_forget_guards(self->tables);
    if (event.flags & BLC_SERVER_WRITTEN)
        return plan_written_create(self, &event);
    blc_bytes query;
    if (kind == BLC_SQL_DEFINE && blc_view_has_utf8_head(logged, &query))
        return plan_view_as_utf8(self, &event, query);
    note_lost_session(self, logged);
    self->sql.size = 0;
    if (kind == BLC_SQL_LOAD)
        BLC_TRY(blc_load_name_file(&self->loads, self->options, logged, &self->sql, self->report));
    else if (kind == BLC_SQL_DEFINE)
        blc_disable_event(&self->sql, logged, self->report);
    BLC_TRY(blc_buffer_status(&self->sql, self->report));
    event.data = self->sql.size > 0 ? blc_buffer_bytes(&self->sql) : event.data;
    BLC_TRY(enter_session(self, &event));
    return blc_script_add_change(self, &event, plain ? 0 : BLC_MARK_SEND);
}
