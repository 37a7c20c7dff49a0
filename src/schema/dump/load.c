/* Reading definitions from a dump, a saved schema or any other SQL script. */
#include "base/calendar.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/utf8.h"
#include "input/input.h"
#include "schema/catalog/state.h"
#include "schema/dump/splitter.h"

/* Where a script does not name its server, the mark that no server reaches still hides what it should. */
enum { ANY_MYSQL = 99998, ANY_MARIADB = 999998 };

typedef struct loader {
    blc_catalog *catalog;
    blc_splitter splitter;
    blc_dump *dump;
    blc_restoring restoring;

    bool utf16;   /* little-endian, from Windows PowerShell */
    int low_byte; /* of a code unit that a block ends in; else -1 */
    blc_buffer narrowed;

    char database[BLC_NAME_SIZE];
    blc_dialect saved_dialect; /* in user variables */
    bool from_dump_tool;
    bool defines;
    bool in_body; /* the current dump of the file has come to its definitions */
    bool positions_differ, gtids_differ, gtids_agree; /* among the dumps of the file */
    bool dated;
    int64_t first_date, last_date;
} loader;

static void set_database(loader *self, blc_bytes name)
{
    /* A name from a comment may be any bytes. */
    bool sound = name.size < sizeof self->database && blc_is_utf8(name);
    *blc_put_bytes(self->database, sound ? name : (blc_bytes){0}) = '\0';
}

static uint32_t parse_sql_mode(blc_bytes names)
{
    enum { QUOTES = BLC_MODE_ANSI_QUOTES };
    static const struct {
        const char *name;
        uint32_t bits;
    } modes[] = {
        {"ANSI_QUOTES", QUOTES},
        {"NO_BACKSLASH_ESCAPES", BLC_MODE_NO_BACKSLASH_ESCAPES},
        {"REAL_AS_FLOAT", BLC_MODE_REAL_AS_FLOAT},
        {"ANSI", QUOTES | BLC_MODE_REAL_AS_FLOAT},
        {"ORACLE", QUOTES | BLC_MODE_ORACLE},
        {"MAXDB", QUOTES | BLC_MODE_MAXDB},
        {"POSTGRESQL", QUOTES},
        {"MSSQL", QUOTES},
        {"DB2", QUOTES},
    };
    uint32_t mode = 0;
    for (blc_cursor list = blc_cursor_over(names); list.left > 0;) {
        blc_token name = {.kind = BLC_TOKEN_WORD, .text = blc_cursor_until(&list, ',')};
        for (size_t i = 0; i < BLC_COUNT(modes); i++)
            mode |= blc_token_is(name, modes[i].name) ? modes[i].bits : 0;
    }
    return mode;
}

static blc_status take_gtids(loader *self, blc_bytes text)
{
    blc_dump_point *point = &self->dump->point;
    blc_gtid_set other = {0};
    blc_gtid odd;
    blc_status status =
        blc_gtid_set_parse(point->has_gtids ? &other : &point->gtids, text, self->catalog->report);
    if (point->has_gtids) {
        self->gtids_differ |= blc_gtid_set_exceeds(&other, &point->gtids, &odd) ||
                              blc_gtid_set_exceeds(&point->gtids, &other, &odd);
        self->gtids_agree |= other.count > 0;
    }
    point->has_gtids = true;
    blc_gtid_set_free(&other);
    return status == BLC_USAGE ? self->catalog->report->status = BLC_CORRUPT : status;
}

/* mysqldump 5.7.36 and later read GTID_PURGED after the data, outside the snapshot. MariaDB's dump also ends
 * with its position, but has read that at the start. */
static blc_status set_gtids(loader *self, blc_ddl *ddl, bool is_mysql)
{
    const char *set = NULL;
    while (ddl->token.kind == BLC_TOKEN_STRING)
        set = blc_ddl_string(ddl);
    bool is_late = is_mysql && self->in_body;
    self->dump->point.has_late_gtids |= is_late;
    return set && !is_late ? take_gtids(self, blc_bytes_of(set + (*set == '+'))) : BLC_OK;
}

/* A dump keeps a setting in a user variable, changes it, and later sets it back. */
static void assign(loader *self, blc_ddl *ddl, blc_token variable, bool to_user_variable)
{
    blc_dialect *dialect = &self->splitter.model.dialect, *saved = &self->saved_dialect;
    bool from_variable = blc_ddl_accept_symbol(ddl, '@');
    blc_bytes value;
    if (to_user_variable) {
        /* The dump tools' own name for it gives away a dump that was made without comments. */
        self->splitter.tidy_inserts |= blc_token_is(variable, "SAVED_CS_CLIENT");
        self->in_body &= !blc_token_is(variable, "MYSQLDUMP_TEMP_LOG_BIN");
        blc_ddl_accept_symbol(ddl, '@');
        if (blc_ddl_at(ddl, "SQL_MODE"))
            saved->sql_mode = dialect->sql_mode;
        else if (blc_ddl_at(ddl, "CHARACTER_SET_CLIENT"))
            saved->charset = dialect->charset;
    } else if (blc_token_is(variable, "SQL_MODE")) {
        blc_ddl_value(ddl, &value);
        dialect->sql_mode = from_variable ? saved->sql_mode : parse_sql_mode(value);
    } else if (blc_token_is(variable, "NAMES") || blc_token_is(variable, "CHARACTER_SET_CLIENT")) {
        blc_ddl_value(ddl, &value);
        dialect->charset = from_variable ? saved->charset : blc_charset_by_name(value);
    }
}

/* In a comment, only what it says about the dump's moment counts. */
static blc_status read_set(loader *self, blc_ddl *ddl, bool in_comment)
{
    do {
        bool user_variable = blc_ddl_accept_symbol(ddl, '@') && !blc_ddl_accept_symbol(ddl, '@');
        if (!user_variable && (blc_ddl_accept(ddl, "GLOBAL") || blc_ddl_accept(ddl, "SESSION")))
            blc_ddl_accept_symbol(ddl, '.');
        blc_token variable = blc_ddl_take(ddl);
        blc_ddl_accept_symbol(ddl, '=');
        if (!user_variable &&
            (blc_token_is(variable, "GTID_PURGED") || blc_token_is(variable, "GTID_SLAVE_POS")))
            BLC_TRY(set_gtids(self, ddl, blc_token_is(variable, "GTID_PURGED")));
        else if (!in_comment)
            assign(self, ddl, variable, user_variable);
        blc_ddl_skip_to_separator(ddl);
    } while (blc_ddl_accept_symbol(ddl, ','));
    return BLC_OK;
}

/* CHANGE MASTER TO, or CHANGE REPLICATION SOURCE TO. The first in a file counts. */
static void read_position(loader *self, blc_ddl *ddl)
{
    blc_dump_point *point = &self->dump->point;
    const char *name = "";
    uint64_t position = 0;
    while (!blc_ddl_at_end(ddl)) {
        blc_token word = blc_ddl_take(ddl);
        if (!blc_ddl_accept_symbol(ddl, '='))
            continue;
        if (blc_token_is(word, "MASTER_LOG_FILE") || blc_token_is(word, "SOURCE_LOG_FILE"))
            name = blc_base_name(blc_ddl_string(ddl));
        else if (blc_token_is(word, "MASTER_LOG_POS") || blc_token_is(word, "SOURCE_LOG_POS"))
            position = blc_ddl_number(ddl);
    }
    self->positions_differ |= point->log_name[0] && position > 0 &&
                              (position != point->position || strcmp(name, point->log_name) != 0);
    if (!point->log_name[0] && position > 0 && strlen(name) < sizeof point->log_name) {
        memcpy(point->log_name, name, strlen(name) + 1);
        point->position = position;
    }
}

static blc_ddl open_text(loader *self, blc_bytes text)
{
    blc_ddl ddl =
        blc_ddl_over(&self->catalog->space, blc_splitter_open(&self->splitter, text), self->database);
    ddl.verbatim = self->restoring.active;
    ddl.garbled = self->utf16;
    ddl.explicit_timestamps = self->from_dump_tool; /* SHOW CREATE TABLE leaves nothing implied */
    return ddl;
}

static blc_status read_definition(loader *self, blc_ddl *ddl)
{
    blc_catalog *catalog = self->catalog;
    blc_change change = {.catalog = catalog,
                         .ddl = ddl,
                         .command = blc_command_read(ddl),
                         .origin = self->restoring.origin,
                         .dump = self->restoring.dump,
                         .session = self->restoring.session,
                         .server_written = self->from_dump_tool};
    blc_verb verb = change.command.verb;
    if (change.command.head.temporary && !self->restoring.active)
        return BLC_OK;
    blc_change_apply(&change);
    self->defines |= verb == BLC_CREATE_TABLE || verb == BLC_CREATE_LIKE || verb == BLC_CREATE_DATABASE;
    self->in_body |= verb == BLC_CREATE_TABLE || verb == BLC_CREATE_DATABASE;
    if (!ddl->problem || verb == BLC_DO_NOTHING || catalog->space.out_of_memory)
        return BLC_OK;
    if (self->restoring.active)
        return blc_fail(catalog->report, BLC_CORRUPT, "the saved schema is damaged: %s", ddl->problem);
    blc_note(catalog->report, blc_splitter_place(&self->splitter),
             "this statement could not be followed (%s), so the columns of its table are not known",
             ddl->problem);
    return BLC_OK;
}

static blc_status read_statement(loader *self, blc_ddl *ddl)
{
    if (self->splitter.unterminated && self->from_dump_tool && !blc_ddl_at_end(ddl))
        return blc_fail(self->catalog->report, BLC_TRUNCATED, "the dump is cut short inside this statement");
    if (blc_ddl_accept(ddl, "SET"))
        return read_set(self, ddl, false);
    if (blc_ddl_accept(ddl, "DO"))
        return blc_catalog_restore_fact(self->catalog, ddl, &self->restoring);
    if (blc_ddl_accept(ddl, "CHANGE")) {
        read_position(self, ddl);
        return BLC_OK;
    }
    if (blc_ddl_accept(ddl, "USE")) {
        set_database(self, blc_bytes_of(blc_ddl_name(ddl)));
        /* The client needs no delimiter after this command. */
        if (blc_ddl_at_end(ddl))
            return BLC_OK;
    }
    return read_definition(self, ddl);
}

static blc_status end_unit(loader *self, blc_status status)
{
    blc_status settled = blc_catalog_settle(self->catalog);
    status = settled == BLC_OK ? status : settled;
    return status == BLC_OK ? status
                            : blc_locate(self->catalog->report, status, blc_splitter_place(&self->splitter));
}

static blc_status take_statement(void *context, blc_bytes text)
{
    blc_ddl ddl = open_text(context, text);
    return end_unit(context, read_statement(context, &ddl));
}

/* "2024-02-12  9:30:00" */
static void read_date(loader *self, blc_cursor *text)
{
    static const uint32_t highest[] = {9999, 12, 31, 23, 59, 60};
    uint32_t parts[BLC_COUNT(highest)];
    for (size_t i = 0; i < BLC_COUNT(parts); i++) {
        uint64_t number;
        blc_cursor_skip(text, 1);
        blc_cursor_skip_blanks(text);
        if (!blc_cursor_number(text, &number) || number > highest[i] || (i < 3 && number == 0))
            return;
        parts[i] = (uint32_t)number;
    }
    int64_t date =
        blc_civil_to_epoch((blc_civil){parts[0], parts[1], parts[2], parts[3], parts[4], parts[5]});
    self->first_date = self->dated && self->first_date < date ? self->first_date : date;
    self->last_date = self->dated && self->last_date > date ? self->last_date : date;
    self->dated = true;
}

static void read_header_line(loader *self, blc_cursor *text)
{
    const blc_bytes label = BLC_LITERAL("    Database: ");
    if (BLC_ACCEPT(text, "MySQL dump ") || BLC_ACCEPT(text, "MariaDB dump ")) {
        self->from_dump_tool = self->splitter.tidy_inserts = true;
        self->in_body = false;
    } else if (BLC_ACCEPT(text, "Dump completed on")) {
        read_date(self, text);
    } else if (self->from_dump_tool && BLC_ACCEPT(text, "Server version\t")) {
        blc_log server = {0};
        blc_log_set_server(&server, blc_cursor_rest(text));
        self->splitter.model.mariadb = server.mariadb;
        if (server.version != 0)
            self->splitter.model.server_version = server.version;
    } else if (self->from_dump_tool && BLC_ACCEPT(text, "Host: ")) {
        const uint8_t *found = memmem(text->next, text->left, label.data, label.size);
        if (found)
            set_database(self, blc_bytes_between(found + label.size, text->next + text->left));
    }
}

static blc_status take_comment(void *context, blc_bytes comment)
{
    loader *self = context;
    comment.size -= blc_bytes_end_with(comment, BLC_LITERAL("\r"));
    blc_cursor text = blc_cursor_over(comment);
    if (blc_bytes_contain(comment, BLC_LITERAL("!999999\\- enable the sandbox mode")))
        self->splitter.model = (blc_tokenizer){.server_version = ANY_MARIADB, .mariadb = true};
    blc_cursor_skip(&text, 2);
    blc_cursor_skip_blanks(&text);
    blc_ddl ddl = open_text(self, blc_cursor_rest(&text));
    if (blc_ddl_accept(&ddl, "SET"))
        return end_unit(self, read_set(self, &ddl, true));
    if (blc_ddl_accept(&ddl, "CHANGE"))
        read_position(self, &ddl);
    else
        read_header_line(self, &text);
    return end_unit(self, BLC_OK);
}

static blc_status start(loader *self, blc_catalog *catalog, const char *path)
{
    *self = (loader){.catalog = catalog,
                     .low_byte = -1,
                     .splitter = {take_statement, take_comment, self, path, catalog->report,
                                  .model.server_version = ANY_MYSQL},
                     .dump = blc_catalog_add_dump(catalog, path)};
    self->restoring = (blc_restoring){.origin = BLC_NAMES_FROM_DUMP, .dump = self->dump};
    return self->dump ? BLC_OK : blc_fail_memory(catalog->report);
}

static blc_status finish(loader *self, const struct stat *file)
{
    blc_report *report = self->catalog->report;
    blc_place place = {.path = self->splitter.path};
    BLC_TRY(blc_splitter_finish(&self->splitter));
    if (self->restoring.active && !self->restoring.ended)
        return blc_fail_at(report, BLC_TRUNCATED, place, "the saved schema is cut short");
    if (!self->defines && !self->restoring.active)
        return blc_fail_at(
            report, BLC_CORRUPT, place,
            "this file has no CREATE TABLE; give a mysqldump or mariadb-dump file, such as one "
            "made with --no-data");
    self->dump->point.has_rival = self->gtids_differ || (self->positions_differ && !self->gtids_agree);
    if (self->dated)
        blc_dump_set_time(self->dump, self->first_date, self->last_date, file, self->splitter.size);
    blc_catalog_rewind(self->catalog);
    return BLC_OK;
}

static blc_status open_source(void *context, const blc_source *source)
{
    (void)context;
    (void)source;
    return BLC_OK;
}

/* PowerShell has garbled whatever is not ASCII before it writes UTF-16, so one byte stands for all of that.
 */
static blc_status take_utf16(loader *self, blc_bytes block)
{
    enum { BYTE_ORDER_MARK = 0xfeff, NOT_ASCII = 0x80 };
    self->narrowed.size = 0;
    char *to = blc_buffer_reserve(&self->narrowed, block.size / 2 + 1);
    if (!to)
        return blc_fail_memory(self->catalog->report);
    for (size_t i = 0; i < block.size; i++) {
        int unit = block.data[i] << 8 | self->low_byte;
        if (unit >= 0 && unit != BYTE_ORDER_MARK)
            *to++ = (char)(unit < NOT_ASCII ? unit : NOT_ASCII);
        self->low_byte = unit < 0 ? block.data[i] : -1;
    }
    blc_buffer_commit(&self->narrowed, to);
    return blc_splitter_take(&self->splitter, blc_buffer_bytes(&self->narrowed));
}

static blc_status take_chunk(void *context, const blc_chunk *chunk)
{
    loader *self = context;
    blc_bytes block = chunk->bytes;
    self->utf16 |= self->splitter.size == 0 && block.data[0] == 0xff;
    return self->utf16 ? take_utf16(self, block) : blc_splitter_take(&self->splitter, block);
}

static blc_status do_nothing(void *context)
{
    (void)context;
    return BLC_OK;
}

blc_status blc_catalog_load(blc_catalog *catalog, const char *path, unsigned jobs,
                            const blc_dump_point **point)
{
    loader self;
    BLC_TRY(start(&self, catalog, path));
    blc_input_sink sink = {
        .open = open_source, .take = take_chunk, .stall = do_nothing, .close = do_nothing, .context = &self};
    blc_status status = blc_input_read_plain(path, (blc_input_options){.jobs = jobs}, &sink, catalog->report);
    struct stat file;
    if (status == BLC_OK)
        status = finish(&self, stat(path, &file) == 0 && S_ISREG(file.st_mode) ? &file : NULL);
    blc_splitter_free(&self.splitter);
    blc_buffer_free(&self.narrowed);
    *point = &self.dump->point;
    return status;
}

blc_status blc_catalog_restore(blc_catalog *catalog, blc_bytes saved, const char *path)
{
    loader self;
    BLC_TRY(start(&self, catalog, path));
    blc_status status = blc_splitter_take(&self.splitter, saved);
    if (status == BLC_OK)
        status = finish(&self, NULL);
    blc_splitter_free(&self.splitter);
    return status;
}
