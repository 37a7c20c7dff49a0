#include "event/session.h"

const char *const blc_setting_names[BLC_SETTING_COUNT] = {
    [BLC_SET_SQL_MODE] = "sql_mode",
    [BLC_SET_CHARACTER_SET_CLIENT] = "character_set_client",
    [BLC_SET_COLLATION_CONNECTION] = "collation_connection",
    [BLC_SET_COLLATION_SERVER] = "collation_server",
    [BLC_SET_COLLATION_DATABASE] = "collation_database",
    [BLC_SET_FOREIGN_KEY_CHECKS] = "foreign_key_checks",
    [BLC_SET_UNIQUE_CHECKS] = "unique_checks",
    [BLC_SET_SQL_AUTO_IS_NULL] = "sql_auto_is_null",
    [BLC_SET_AUTO_INCREMENT_INCREMENT] = "auto_increment_increment",
    [BLC_SET_AUTO_INCREMENT_OFFSET] = "auto_increment_offset",
    [BLC_SET_LC_TIME_NAMES] = "lc_time_names",
    [BLC_SET_PSEUDO_THREAD_ID] = "pseudo_thread_id",
    [BLC_SET_EXPLICIT_DEFAULTS_FOR_TIMESTAMP] = "explicit_defaults_for_timestamp",
    [BLC_SET_DEFAULT_COLLATION_FOR_UTF8MB4] = "default_collation_for_utf8mb4",
    [BLC_SET_SQL_REQUIRE_PRIMARY_KEY] = "sql_require_primary_key",
    [BLC_SET_DEFAULT_TABLE_ENCRYPTION] = "default_table_encryption",
    [BLC_SET_CHECK_CONSTRAINT_CHECKS] = "check_constraint_checks",
    [BLC_SET_SQL_IF_EXISTS] = "sql_if_exists",
    [BLC_SET_SYSTEM_VERSIONING_INSERT_HISTORY] = "system_versioning_insert_history",
};

blc_dialect blc_settings_dialect(const blc_settings *settings)
{
    return (blc_dialect){(uint32_t)settings->values[BLC_SET_SQL_MODE], settings->mysql_version,
                         blc_charset_by_collation((uint32_t)settings->values[BLC_SET_CHARACTER_SET_CLIENT])};
}

blc_session *blc_session_new(const blc_settings *settings)
{
    blc_session *session = blc_object_new(sizeof *session, NULL);
    if (session) {
        session->settings = *settings;
        session->dialect = blc_settings_dialect(settings);
    }
    return session;
}

/* Whether the field was only assumed until now. */
static bool confirm(blc_settings *settings, unsigned field)
{
    bool assumed = settings->assumed >> field & 1;
    settings->assumed &= ~(1U << field);
    return assumed;
}

void blc_tracker_set(blc_session_tracker *tracker, blc_setting setting, uint64_t value)
{
    if (setting == BLC_SET_CHARACTER_SET_CLIENT) {
        /* Some tools print only the name of the set, and its collation has no effect. */
        const blc_charset *charset = blc_charset_by_collation((uint32_t)value);
        value = charset ? charset->primary_collation : value;
    }
    if (!confirm(&tracker->settings, setting) && blc_settings_have(&tracker->settings, setting) &&
        tracker->settings.values[setting] == value)
        return;
    blc_settings_put(&tracker->settings, setting, value);
    blc_tracker_release(tracker);
}

void blc_tracker_set_mysql_version(blc_session_tracker *tracker, uint32_t version)
{
    if (tracker->settings.mysql_version != version)
        blc_tracker_release(tracker);
    tracker->settings.mysql_version = version;
}

bool blc_tracker_set_text(blc_session_tracker *tracker, char *field, size_t field_size, blc_bytes text)
{
    blc_settings *settings = &tracker->settings;
    unsigned which = field == settings->database    ? BLC_FIELD_DATABASE
                     : field == settings->time_zone ? BLC_FIELD_TIME_ZONE
                                                    : BLC_FIELD_COLLATIONS;
    if (!confirm(settings, which) && blc_bytes_equal(blc_bytes_of(field), text))
        return true;
    if (text.size >= field_size || blc_bytes_contain(text, BLC_LITERAL("\0")))
        return false;
    *blc_put_bytes(field, text) = '\0';
    blc_tracker_release(tracker);
    return true;
}

void blc_tracker_assume(blc_session_tracker *tracker, const blc_settings *guess)
{
    tracker->settings = *guess;
    tracker->settings.assumed = UINT32_MAX;
    tracker->consulted = false;
    blc_tracker_release(tracker);
}

/* Some sets have pairs with a byte that looks like ASCII, and some have blanks of their own. */
static bool is_read_as_ascii(const blc_charset *charset)
{
    return !charset ||
           (charset->family != BLC_CHARSET_DOUBLE_BYTE && charset->family != BLC_CHARSET_SINGLE_BYTE);
}

static bool are_tokenized_alike(blc_dialect a, blc_dialect b)
{
    const uint32_t modes =
        BLC_MODE_ANSI_QUOTES | BLC_MODE_NO_BACKSLASH_ESCAPES | BLC_MODE_ORACLE | BLC_MODE_MSSQL;
    return (a.sql_mode & modes) == (b.sql_mode & modes) &&
           (a.charset == b.charset || (is_read_as_ascii(a.charset) && is_read_as_ascii(b.charset)));
}

bool blc_tracker_assumed_well(const blc_session_tracker *tracker, const blc_settings *guess,
                              const blc_settings *truth)
{
    if (guess->known != truth->known || guess->bare_database != truth->bare_database ||
        guess->mysql_version != truth->mysql_version)
        return false;
    if (!tracker->consulted)
        return are_tokenized_alike(blc_settings_dialect(guess), blc_settings_dialect(truth));
    return memcmp(guess->values, truth->values, sizeof truth->values) == 0 &&
           strcmp(guess->database, truth->database) == 0 && strcmp(guess->time_zone, truth->time_zone) == 0 &&
           strcmp(guess->character_set_collations, truth->character_set_collations) == 0;
}

void blc_tracker_take_over(blc_session_tracker *tracker, const blc_settings *settings)
{
    uint32_t given = ~settings->assumed;
    for (blc_setting setting = 0; setting < BLC_SETTING_COUNT; setting++)
        if (given >> setting & 1)
            blc_tracker_set(tracker, setting, settings->values[setting]);
    if (given >> BLC_FIELD_DATABASE & 1)
        (void)BLC_TRACKER_SET_TEXT(tracker, database, blc_bytes_of(settings->database));
    if (given >> BLC_FIELD_TIME_ZONE & 1)
        (void)BLC_TRACKER_SET_TEXT(tracker, time_zone, blc_bytes_of(settings->time_zone));
    if (given >> BLC_FIELD_COLLATIONS & 1)
        (void)BLC_TRACKER_SET_TEXT(tracker, character_set_collations,
                                   blc_bytes_of(settings->character_set_collations));
    blc_tracker_set_mysql_version(tracker, settings->mysql_version);
    if (tracker->settings.bare_database != settings->bare_database) {
        tracker->settings.bare_database = settings->bare_database;
        blc_tracker_release(tracker);
    }
}

void blc_tracker_release(blc_session_tracker *tracker)
{
    blc_release(tracker->snapshot);
    tracker->snapshot = NULL;
}
