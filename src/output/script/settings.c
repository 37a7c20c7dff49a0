#include "output/script/settings.h"

#include "base/number.h"
#include "base/utf8.h"
#include "output/script/client_text.h"

enum {
    MODE_NO_AUTO_VALUE_ON_ZERO = 1 << 19,
    MODE_ALLOW_INVALID_DATES = 1 << 25,
    MODE_NO_AUTO_CREATE_USER = 1 << 28, /* MySQL 8 always behaves so, and refuses the bit */
    MODE_FOR_ROWS = MODE_NO_AUTO_VALUE_ON_ZERO | MODE_ALLOW_INVALID_DATES,
    COLLATION_MYSQL8_DEFAULT = 255,
};

/* The version comments around a setting that not every server has. */
static const char *const version_marks[BLC_SETTING_COUNT][2] = {
    [BLC_SET_EXPLICIT_DEFAULTS_FOR_TIMESTAMP] = {"/*!50700", "/*M!101000"},
    [BLC_SET_DEFAULT_COLLATION_FOR_UTF8MB4] = {"/*!80011"},
    [BLC_SET_SQL_REQUIRE_PRIMARY_KEY] = {"/*!80013"},
    [BLC_SET_DEFAULT_TABLE_ENCRYPTION] = {"/*!80016"},
    [BLC_SET_CHECK_CONSTRAINT_CHECKS] = {"/*M!100201"},
    [BLC_SET_SQL_IF_EXISTS] = {"/*M!100502"},
    [BLC_SET_SYSTEM_VERSIONING_INSERT_HISTORY] = {"/*M!101100"},
};

/* One SET statement. */
typedef struct assignments {
    blc_buffer *out;
    bool started;
} assignments;

static void open_assignment(assignments *list, const char *mark, const char *name)
{
    if (!list->started) /* a list in comments alone would be empty on some servers */
        blc_buffer_add_text(list->out, mark ? "SET sql_mode=@@sql_mode" : "SET ");
    if (mark)
        blc_buffer_add_text(list->out, mark);
    if (list->started || mark)
        blc_buffer_add_text(list->out, mark ? " , " : ", ");
    blc_buffer_add_text(list->out, name);
    BLC_ADD(list->out, "=");
    list->started = true;
}

static void add_sql_mode(blc_buffer *out, uint64_t mode)
{
    if (mode == MODE_FOR_ROWS) {
        BLC_ADD(out, "'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES'");
        return;
    }
    blc_buffer_add_unsigned(out, mode);
    if (mode & MODE_NO_AUTO_CREATE_USER)
        blc_buffer_printf(out, "/*!80011 -%d*/", MODE_NO_AUTO_CREATE_USER);
}

static void add_collation(blc_buffer *out, blc_setting setting, uint32_t id)
{
    char name[BLC_COLLATION_NAME_SIZE];
    if (id == COLLATION_MYSQL8_DEFAULT && !version_marks[setting][0]) /* other servers get the nearest */
        blc_buffer_printf(out, "'utf8mb4_unicode_520_ci'/*!80001 , %s='utf8mb4_0900_ai_ci'*/",
                          blc_setting_names[setting]);
    else if (blc_collation_name(id, name))
        blc_buffer_printf(out, "'%s'", name);
    else
        blc_buffer_add_unsigned(out, id);
}

static void add_value(blc_buffer *out, blc_setting setting, const blc_settings *wanted)
{
    uint64_t value = wanted->values[setting];
    const blc_charset *charset =
        setting == BLC_SET_CHARACTER_SET_CLIENT ? blc_charset_by_collation((uint32_t)value) : NULL;
    if (!blc_settings_have(wanted, setting) || (setting == BLC_SET_COLLATION_DATABASE && value == 0))
        BLC_ADD(out, "DEFAULT");
    else if (setting == BLC_SET_SQL_MODE)
        add_sql_mode(out, value);
    else if (charset)
        blc_buffer_printf(out, "'%s'", charset->name);
    else if (setting == BLC_SET_COLLATION_CONNECTION || setting == BLC_SET_COLLATION_SERVER ||
             setting == BLC_SET_COLLATION_DATABASE || setting == BLC_SET_DEFAULT_COLLATION_FOR_UTF8MB4)
        add_collation(out, setting, (uint32_t)value);
    else
        blc_buffer_add_unsigned(out, value);
}

static bool differs(const blc_settings *current, const blc_settings *wanted, blc_setting setting)
{
    if (current->values[setting] != wanted->values[setting])
        return true;
    /* An unknown value is 0, which for collation_database also means that it is left alone. */
    return setting != BLC_SET_COLLATION_DATABASE &&
           blc_settings_have(current, setting) != blc_settings_have(wanted, setting);
}

void blc_add_plain_string(blc_buffer *out, blc_bytes text)
{
    BLC_ADD(out, "'");
    for (const uint8_t *at = text.data; at < text.data + text.size; at++)
        blc_buffer_add_byte(out, *at < ' ' || *at > '~' || strchr("'\\*", *at) ? '?' : *at);
    BLC_ADD(out, "'");
}

static void tell_client(blc_buffer *out, blc_style style, blc_settings *current, const blc_settings *wanted)
{
    const blc_charset *charset = blc_settings_dialect(wanted).charset;
    if (style == BLC_STYLE_OSP || !charset || !differs(current, wanted, BLC_SET_CHARACTER_SET_CLIENT))
        return;
    /* Not every client knows these two, and each reads them as it does the other. */
    const char *name = strcmp(charset->name, "gb18030") == 0   ? "gbk"
                       : strcmp(charset->name, "utf8mb3") == 0 ? "utf8"
                                                               : charset->name;
    blc_buffer_printf(out, "/*!\\C %s */", name);
    blc_add_send(out, style);
    /* The client may have sent SET NAMES. */
    blc_settings_put(current, BLC_SET_COLLATION_CONNECTION, UINT64_MAX);
}

/* A server misreads the name of a zone or mode that is spelt in a character set such as utf16. */
static void leave_wide_connection(blc_buffer *out, blc_style style, blc_settings *current)
{
    const blc_charset *charset =
        blc_charset_by_collation((uint32_t)current->values[BLC_SET_COLLATION_CONNECTION]);
    if (!charset || charset->family != BLC_CHARSET_WIDE)
        return;
    blc_buffer_printf(out, "SET collation_connection=%d", BLC_COLLATION_UTF8MB4);
    blc_add_send(out, style);
    blc_settings_put(current, BLC_SET_COLLATION_CONNECTION, BLC_COLLATION_UTF8MB4);
}

/* MySQL 5.7 restricts the first, and later versions the others. Only MariaDB, which restricts none, logs
 * check_constraint_checks. */
static bool takes_privilege(const blc_settings *wanted, blc_setting setting)
{
    return (setting == BLC_SET_EXPLICIT_DEFAULTS_FOR_TIMESTAMP &&
            !blc_settings_have(wanted, BLC_SET_CHECK_CONSTRAINT_CHECKS)) ||
           setting == BLC_SET_DEFAULT_COLLATION_FOR_UTF8MB4 || setting == BLC_SET_SQL_REQUIRE_PRIMARY_KEY ||
           setting == BLC_SET_DEFAULT_TABLE_ENCRYPTION;
}

/* Whether one of MariaDB's own settings is not as a session starts. */
static bool is_unusual(const blc_settings *settings, blc_setting setting)
{
    bool starts_on =
        setting == BLC_SET_CHECK_CONSTRAINT_CHECKS || setting == BLC_SET_EXPLICIT_DEFAULTS_FOR_TIMESTAMP;
    return blc_settings_have(settings, setting) && (settings->values[setting] != 0) != starts_on;
}

/* Appends `text` as a part of a string. It has no backslash. */
static void add_in_quotes(blc_buffer *out, blc_buffer *text)
{
    for (size_t i = 0; i < text->size; i++)
        blc_buffer_add(out,
                       text->data[i] == '\'' ? BLC_LITERAL("''") : (blc_bytes){(uint8_t *)text->data + i, 1});
    out->failed |= text->failed;
    text->size = 0;
}

/* The assignments of a SET that the server puts together and then runs. */
typedef struct deferred {
    blc_buffer parts; /* arguments of CONCAT, each after a comma */
    blc_buffer text;  /* scratch */
} deferred;

static void defer(deferred *list, const char *mark, const blc_settings *wanted, blc_setting setting)
{
    const char *name = blc_setting_names[setting];
    blc_buffer *out = &list->parts;
    bool in_comment = mark[2] != 'M'; /* MariaDB's is for a setting that it does not restrict */
    if (in_comment) {
        blc_buffer_printf(out, "%s ,IF(@@%s=", mark, name);
        if (blc_settings_have(wanted, setting))
            add_value(out, setting, wanted);
        else
            blc_buffer_printf(out, "@@global.%s", name);
        /* It only refuses DDL, so an account that may not lift it can still try. */
        if (setting == BLC_SET_SQL_REQUIRE_PRIMARY_KEY)
            blc_buffer_add_text(out, " OR NOT (" BLC_IS_PRIVILEGED ")");
        BLC_ADD(out, ",' '");
    }
    blc_buffer_printf(&list->text, "%s , %s=", in_comment ? "" : mark, name);
    add_value(&list->text, setting, wanted);
    BLC_ADD(out, ",'");
    add_in_quotes(out, &list->text);
    blc_buffer_add_text(out, in_comment ? "')*/" : "*/'");
}

static void assign(assignments *list, deferred *later, blc_style style, const blc_settings *current,
                   const blc_settings *wanted, blc_setting setting)
{
    const char *const *marks = version_marks[setting];
    for (size_t i = 0; i < 2 && (i == 0 || marks[i]); i++) {
        /* MySQL's client strips MariaDB's version comments, but not from a string. */
        bool may_be_stripped = style != BLC_STYLE_OSP && marks[i] && marks[i][2] == 'M' &&
                               (is_unusual(current, setting) || is_unusual(wanted, setting));
        if (may_be_stripped || takes_privilege(wanted, setting)) {
            defer(later, marks[i], wanted, setting);
            continue;
        }
        open_assignment(list, marks[i], blc_setting_names[setting]);
        add_value(list->out, setting, wanted);
        if (marks[i])
            BLC_ADD(list->out, "*/");
    }
}

static void assign_collations(assignments *list, deferred *later, blc_style style, const blc_settings *wanted)
{
    bool hidden = style != BLC_STYLE_OSP;
    assignments inside = {&later->text, true};
    list = hidden ? &inside : list;
    open_assignment(list, "/*M!110200", "character_set_collations");
    blc_add_plain_string(list->out, blc_bytes_of(wanted->character_set_collations));
    BLC_ADD(list->out, "*/");
    if (hidden) {
        BLC_ADD(&later->parts, ",'");
        add_in_quotes(&later->parts, &later->text);
        BLC_ADD(&later->parts, "'");
    }
}

/* Puts the deferred SET at `start`, ahead of a change of character sets. */
static void run_deferred(blc_buffer *out, size_t start, blc_style style, deferred *later)
{
    blc_buffer *text = &later->text;
    if (later->parts.size > 0) {
        BLC_ADD(text, "SET @binlogconv_set=CONCAT('SET sql_mode=@@sql_mode'");
        blc_buffer_add(text, blc_buffer_bytes(&later->parts));
        BLC_ADD_STATEMENT(text, style, ")");
        BLC_ADD_STATEMENT(text, style, "PREPARE binlogconv_set FROM @binlogconv_set");
        BLC_ADD(text, "EXECUTE binlogconv_set");
        blc_add_send(text, style);
        blc_buffer_insert(out, start, blc_buffer_bytes(text));
    }
    out->failed |= text->failed || later->parts.failed;
    blc_buffer_free(text);
    blc_buffer_free(&later->parts);
}

/* Everything but the database. */
static void change_settings(blc_buffer *out, blc_style style, blc_settings *current,
                            const blc_settings *wanted)
{
    assignments list = {.out = out};
    tell_client(out, style, current, wanted);
    leave_wide_connection(out, style, current);
    deferred later = {0};
    size_t start = out->size;
    if (current->values[BLC_SET_COLLATION_DATABASE] != 0 && wanted->values[BLC_SET_COLLATION_DATABASE] == 0)
        current->database[0] = '\0'; /* only another USE brings back its collation */
    if (strcmp(current->time_zone, wanted->time_zone) != 0) {
        open_assignment(&list, NULL, "time_zone");
        if (wanted->time_zone[0])
            blc_add_plain_string(out, blc_bytes_of(wanted->time_zone));
        else
            BLC_ADD(out, "DEFAULT");
        memcpy(current->time_zone, wanted->time_zone, sizeof current->time_zone);
    }
    for (blc_setting setting = 0; setting < BLC_SETTING_COUNT; setting++) {
        if (setting != BLC_SET_PSEUDO_THREAD_ID && differs(current, wanted, setting))
            assign(&list, &later, style, current, wanted, setting);
        current->values[setting] = wanted->values[setting];
    }
    current->known = wanted->known;
    if (strcmp(current->character_set_collations, wanted->character_set_collations) != 0) {
        assign_collations(&list, &later, style, wanted);
        memcpy(current->character_set_collations, wanted->character_set_collations,
               sizeof current->character_set_collations);
    }
    if (list.started)
        blc_add_send(out, style);
    run_deferred(out, start, style, &later);
}

void blc_settings_change(blc_buffer *out, blc_style style, blc_settings *current, blc_setting setting,
                         uint64_t value)
{
    blc_settings wanted = *current;
    blc_settings_put(&wanted, setting, value);
    change_settings(out, style, current, &wanted);
}

static void want_utf8(blc_settings *wanted)
{
    blc_settings_put(wanted, BLC_SET_CHARACTER_SET_CLIENT, BLC_COLLATION_UTF8MB4);
    blc_settings_put(wanted, BLC_SET_COLLATION_CONNECTION, BLC_COLLATION_UTF8MB4);
}

void blc_settings_for_names(blc_buffer *out, blc_style style, blc_settings *current)
{
    const blc_charset *charset = blc_settings_dialect(current).charset;
    if (charset && charset->family == BLC_CHARSET_UTF8)
        return;
    blc_settings wanted = *current;
    want_utf8(&wanted);
    change_settings(out, style, current, &wanted);
}

static void change_database(blc_buffer *out, blc_style style, blc_settings *current,
                            const blc_settings *wanted)
{
    blc_bytes name = blc_bytes_of(wanted->database);
    bool needs_its_collation =
        wanted->values[BLC_SET_COLLATION_DATABASE] == 0 && current->values[BLC_SET_COLLATION_DATABASE] != 0;
    if (name.size == 0 || (strcmp(current->database, wanted->database) == 0 && !needs_its_collation))
        return;
    if (!blc_is_ascii(name))
        blc_settings_for_names(out, style, current);
    /* In a version comment only the server reads it. A client's own command garbles names with these bytes.
     */
    bool hidden = style != BLC_STYLE_OSP && strpbrk(wanted->database, "\n\\`");
    blc_buffer_add_text(out, hidden ? "/*!use*/ " : "use ");
    if (wanted->bare_database &&
        strspn(wanted->database, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") ==
            name.size)
        blc_buffer_add(out, name);
    else
        blc_sql_add_name(out, name);
    if (hidden && name.data[name.size - 1] == '\\')
        BLC_ADD(out, BLC_SPARE_BACKTICK);
    blc_add_send(out, style);
    memcpy(current->database, wanted->database, sizeof current->database);
    current->values[BLC_SET_COLLATION_DATABASE] = 0;
}

void blc_settings_for_statement(blc_buffer *out, blc_style style, blc_settings *current,
                                const blc_settings *wanted, bool needs_database)
{
    if (needs_database)
        change_database(out, style, current, wanted);
    /* A statement that depends on this one logs it, and MySQL 5.7 cannot change it inside a transaction. */
    const blc_setting kept = BLC_SET_EXPLICIT_DEFAULTS_FOR_TIMESTAMP;
    blc_settings next = *wanted;
    if (blc_settings_have(current, kept) && !blc_settings_have(wanted, kept))
        blc_settings_put(&next, kept, current->values[kept]);
    change_settings(out, style, current, &next);
}

void blc_settings_for_rows(blc_buffer *out, blc_style style, blc_settings *current, unsigned flags)
{
    blc_settings wanted = *current;
    if (blc_settings_dialect(current).charset != blc_charset_by_collation(BLC_COLLATION_UTF8MB4) ||
        blc_charset_by_collation((uint32_t)current->values[BLC_SET_COLLATION_CONNECTION]) !=
            blc_charset_by_collation(BLC_COLLATION_UTF8MB4))
        want_utf8(&wanted);
    blc_settings_put(&wanted, BLC_SET_SQL_MODE, MODE_FOR_ROWS);
    blc_settings_put(&wanted, BLC_SET_FOREIGN_KEY_CHECKS, !(flags & BLC_NO_FOREIGN_KEY_CHECKS));
    blc_settings_put(&wanted, BLC_SET_UNIQUE_CHECKS, !(flags & BLC_NO_UNIQUE_CHECKS));
    blc_settings_put(&wanted, BLC_SET_SQL_AUTO_IS_NULL, 0);
    if (flags & BLC_NO_CHECK_CONSTRAINTS || blc_settings_have(current, BLC_SET_CHECK_CONSTRAINT_CHECKS))
        blc_settings_put(&wanted, BLC_SET_CHECK_CONSTRAINT_CHECKS, !(flags & BLC_NO_CHECK_CONSTRAINTS));
    memcpy(wanted.time_zone, "+00:00", sizeof "+00:00");
    change_settings(out, style, current, &wanted);
}
