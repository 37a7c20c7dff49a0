/* Reading definitions from a dump, a saved schema or any other SQL script. */
#include "schema/dump/load.h"

#include "base/file.h"
#include "input/content.h"
#include "input/framing.h"
#include "schema/catalog/state.h"
#include "schema/dump/hints.h"
#include "schema/dump/manifest.h"
#include "schema/dump/splitter.h"

/* Where a script does not name its server, the mark that no server reaches still hides what it should. */
enum { ANY_MYSQL = 99998, ANY_MARIADB = 999998 };

typedef struct loader {
    blc_catalog *catalog;
    blc_splitter splitter;
    blc_dump *dump;
    blc_restoring restoring;

    bool utf16, big_endian; /* as from Windows PowerShell */
    int first_byte;         /* of a code unit that a block ends in; else -1 */
    blc_buffer narrowed, unescaped;

    char database[BLC_NAME_SIZE], created[BLC_NAME_SIZE];
    blc_hints hints;
    blc_dialect saved_dialect; /* in user variables */
    bool from_dump_tool;       /* its header says so */
    bool server_written;
    bool defines, is_physical;
    const char *residue;
    bool in_body; /* the current dump of the file has come to its definitions */
    bool positions_differ, gtids_differ, gtids_agree; /* among the dumps of the file */
    bool dated;
    int64_t first_date, last_date;
} loader;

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
    blc_tokenizer tokenizer = blc_splitter_open(&self->splitter, text);
    if (self->server_written && tokenizer.server_version == ANY_MYSQL &&
        blc_bytes_contain(text, BLC_LITERAL("/*M!"))) {
        tokenizer.server_version = ANY_MARIADB;
        tokenizer.mariadb = true;
    }
    blc_ddl ddl = blc_ddl_over(&self->catalog->space, tokenizer, self->database);
    ddl.verbatim = self->restoring.active;
    ddl.garbled = self->utf16;
    ddl.explicit_timestamps = self->server_written; /* SHOW CREATE TABLE leaves nothing implied */
    return ddl;
}

/* Two tables of one name that are not said to be in two databases would pass for one. */
static blc_status apply(loader *self, blc_ddl_change *change)
{
    const blc_command *command = &change->command;
    bool floats = command->verb == BLC_CREATE_TABLE && !command->head.replaces && command->names.count > 0 &&
                  !*command->names.items[0].database && !self->restoring.active;
    const blc_entry *rival =
        floats ? blc_store_find(&self->catalog->store, blc_table_address(command->names.items[0])) : NULL;
    const char *before = rival && rival->knowledge == BLC_KNOWN
                             ? blc_workspace_copy(&self->catalog->space, blc_text_bytes(rival->text))
                             : NULL;
    blc_change_apply(change);
    if (!before || blc_bytes_equal(blc_bytes_of(before), blc_text_bytes(rival->text)))
        return BLC_OK;
    return blc_fail(
        self->catalog->report, BLC_REFUSED,
        "this is a second definition of %s, and neither names its database; put a USE statement above each",
        command->names.items[0].name);
}

static blc_status read_definition(loader *self, blc_ddl *ddl)
{
    blc_catalog *catalog = self->catalog;
    blc_ddl_change change = {.catalog = catalog,
                             .ddl = ddl,
                             .command = blc_command_read(ddl),
                             .origin = self->restoring.origin,
                             .dump = self->restoring.dump,
                             .session = self->restoring.session,
                             .server_written = self->server_written};
    blc_verb verb = change.command.verb;
    if (change.command.head.temporary && !self->restoring.active)
        return BLC_OK;
    BLC_TRY(apply(self, &change));
    self->defines |= verb == BLC_CREATE_TABLE || verb == BLC_CREATE_LIKE || verb == BLC_CREATE_DATABASE;
    self->in_body |= verb == BLC_CREATE_TABLE || verb == BLC_CREATE_DATABASE;
    if (verb == BLC_CREATE_DATABASE && change.command.names.count > 0)
        blc_hint_set(self->created, blc_bytes_of(change.command.names.items[0].database));
    if (!ddl->problem || verb == BLC_DO_NOTHING || catalog->space.out_of_memory)
        return BLC_OK;
    if (self->restoring.active)
        return blc_fail(catalog->report, BLC_CORRUPT, "the saved schema is damaged: %s", ddl->problem);
    const char *residue = blc_paste_residue(blc_bytes_between(ddl->tokenizer.start, ddl->tokenizer.end));
    blc_note(catalog->report, blc_splitter_place(&self->splitter),
             "this statement could not be followed (%s%s%s), so the columns of its table are not known",
             ddl->problem, residue ? "; the text has " : "", residue ? residue : "");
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
        blc_hint_set(self->database, blc_bytes_of(blc_ddl_name(ddl)));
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

static void read_date(loader *self, blc_cursor *text)
{
    int64_t date;
    if (!blc_read_dump_time(text, &date))
        return;
    self->first_date = self->dated && self->first_date < date ? self->first_date : date;
    self->last_date = self->dated && self->last_date > date ? self->last_date : date;
    self->dated = true;
}

/* "Host: db1    Database: shop", to which MySQL Shell adds "    Table: orders". */
static void read_host_line(loader *self, blc_bytes line)
{
    const blc_bytes label = BLC_LITERAL("    Database: "), sequel = BLC_LITERAL("    Table: ");
    const uint8_t *start = memmem(line.data, line.size, label.data, label.size);
    const uint8_t *end = memmem(line.data, line.size, sequel.data, sequel.size);
    if (start)
        blc_hint_set(self->database,
                     blc_bytes_between(start + label.size,
                                       end && end >= start + label.size ? end : line.data + line.size));
}

static void read_header_line(loader *self, blc_cursor *text)
{
    if (BLC_ACCEPT(text, "MySQL dump ") || BLC_ACCEPT(text, "MariaDB dump ") ||
        BLC_ACCEPT(text, "MySQLShell dump ")) {
        self->from_dump_tool = self->server_written = self->splitter.tidy_inserts = true;
        self->in_body = false;
    } else if (BLC_ACCEPT(text, "Dump completed on")) {
        read_date(self, text);
    } else if (self->from_dump_tool && BLC_ACCEPT(text, "Server version")) {
        blc_log server = {0};
        blc_cursor_skip_blanks(text);
        blc_log_set_server(&server, blc_cursor_rest(text));
        self->splitter.model.mariadb = server.mariadb;
        if (server.version != 0)
            self->splitter.model.server_version = server.version;
    } else if (self->from_dump_tool && BLC_ACCEPT(text, "Host: ")) {
        read_host_line(self, blc_take_trimmed_line(text));
    }
}

static blc_status take_comment(void *context, blc_bytes comment)
{
    loader *self = context;
    comment.size -= blc_bytes_end_with(comment, BLC_LITERAL("\r"));
    blc_cursor text = blc_cursor_over(comment);
    if (blc_bytes_contain(comment, BLC_LITERAL("!999999\\- enable the sandbox mode")))
        self->splitter.model = (blc_tokenizer){.server_version = ANY_MARIADB, .mariadb = true};
    blc_hint_in_comment(&self->hints, comment, self->database);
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

static blc_status take_displayed_table(loader *self, blc_bytes text)
{
    char database[BLC_NAME_SIZE];
    memcpy(database, self->database, sizeof database);
    blc_hint_in_query(&self->hints, text, database);
    self->server_written = true;
    blc_ddl ddl = open_text(self, text);
    ddl.database = database;
    return read_definition(self, &ddl);
}

static blc_status read_aside(loader *self, blc_aside aside)
{
    blc_report *report = self->catalog->report;
    blc_manifest manifest = {0};
    switch (aside.kind) {
    case BLC_ASIDE_TABLE:
        return take_displayed_table(self, aside.text);
    case BLC_ASIDE_ESCAPED_TABLE:
        self->unescaped.size = 0;
        blc_aside_unescape(&self->unescaped, aside.text);
        BLC_TRY(blc_buffer_status(&self->unescaped, report));
        return take_displayed_table(self, blc_buffer_bytes(&self->unescaped));
    case BLC_ASIDE_POSITION:
        self->is_physical = true;
        blc_manifest_read_physical(&manifest, aside.text);
        return blc_manifest_place(&manifest, &self->dump->point, report);
    default:
        blc_hint_in_prompt(&self->hints, aside.text, self->database);
        if (blc_bytes_contain(aside.text, BLC_LITERAL("dump: Got error")) ||
            blc_bytes_contain(aside.text, BLC_LITERAL("dump: Couldn't execute")))
            blc_note(report, blc_splitter_place(&self->splitter), "the dump may not be whole: %.*s",
                     BLC_SHOW(aside.text));
        return BLC_OK;
    }
}

static blc_status take_aside(void *context, blc_aside aside)
{
    return end_unit(context, read_aside(context, aside));
}

static void start(loader *self, blc_catalog *catalog, blc_dump *dump, const char *path)
{
    *self = (loader){.catalog = catalog,
                     .first_byte = -1,
                     .splitter = {take_statement, take_comment, take_aside, self, path, catalog->report,
                                  .model.server_version = ANY_MYSQL},
                     .dump = dump,
                     .restoring = {.origin = BLC_NAMES_FROM_DUMP, .dump = dump}};
}

static blc_status finish(loader *self, blc_status status)
{
    if (status == BLC_OK)
        status = blc_splitter_finish(&self->splitter);
    if (status == BLC_OK && self->restoring.active && !self->restoring.ended)
        status = blc_fail_at(self->catalog->report, BLC_TRUNCATED, (blc_place){.path = self->splitter.path},
                             "the saved schema is cut short");
    blc_splitter_free(&self->splitter);
    blc_buffer_free(&self->narrowed);
    blc_buffer_free(&self->unescaped);
    return status;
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
        int first = self->first_byte;
        self->first_byte = first < 0 ? block.data[i] : -1;
        if (first < 0)
            continue;
        int unit = self->big_endian ? first << 8 | block.data[i] : block.data[i] << 8 | first;
        if (unit != BYTE_ORDER_MARK)
            *to++ = (char)(unit < NOT_ASCII ? unit : NOT_ASCII);
    }
    blc_buffer_commit(&self->narrowed, to);
    return blc_splitter_take(&self->splitter, blc_buffer_bytes(&self->narrowed));
}

static blc_status take_chunk(void *context, const blc_chunk *chunk)
{
    loader *self = context;
    blc_bytes block = chunk->bytes;
    if (chunk->offset == 0) {
        self->big_endian = block.data[0] == 0xfe && !blc_bytes_start_with(block, BLC_PLAIN_MAGIC);
        self->utf16 = self->big_endian || block.data[0] == 0xff;
        self->residue = memchr(block.data, '\0', block.size) ? NULL : blc_paste_residue(block);
    }
    return self->utf16 ? take_utf16(self, block) : blc_splitter_take(&self->splitter, block);
}

static blc_status do_nothing(void *context)
{
    (void)context;
    return BLC_OK;
}

blc_status blc_dump_file_load(blc_catalog *catalog, blc_dump *dump, blc_dump_file *file)
{
    loader self;
    start(&self, catalog, dump, file->path);
    self.server_written = file->server_written;
    memcpy(self.database, file->database, sizeof self.database);
    blc_put_bytes(self.splitter.delimiter, blc_bytes_of(file->delimiter ? file->delimiter : ""));
    blc_input_sink sink = {
        .open = open_source, .take = take_chunk, .stall = do_nothing, .close = do_nothing, .context = &self};
    BLC_TRY(finish(&self, blc_input_read_plain(file->path, (blc_input_options){.jobs = file->jobs}, &sink,
                                               catalog->report)));

    dump->point.has_rival |= self.gtids_differ || (self.positions_differ && !self.gtids_agree);
    struct stat facts;
    if (self.dated)
        blc_dump_set_time(dump, self.first_date, self.last_date,
                          stat(file->path, &facts) == 0 && S_ISREG(facts.st_mode) ? &facts : NULL,
                          self.splitter.size);
    memcpy(file->database, self.database[0] ? self.database : self.created, sizeof file->database);
    file->defines = self.defines || self.restoring.active;
    file->is_physical = self.is_physical;
    file->residue = self.residue;
    return BLC_OK;
}

blc_status blc_catalog_restore(blc_catalog *catalog, blc_bytes saved, const char *path)
{
    loader self;
    blc_dump *dump = blc_catalog_add_dump(catalog, path);
    if (!dump)
        return blc_fail_memory(catalog->report);
    start(&self, catalog, dump, path);
    BLC_TRY(finish(&self, blc_splitter_take(&self.splitter, saved)));
    if (!self.defines && !self.restoring.active)
        return blc_fail_at(catalog->report, BLC_CORRUPT, (blc_place){.path = path}, "it has no CREATE TABLE");
    blc_catalog_rewind(catalog);
    return BLC_OK;
}
