/* The session settings under which a statement ran. */
#ifndef BLC_EVENT_SESSION_H
#define BLC_EVENT_SESSION_H

#include "base/object.h"
#include "sql/token.h"

typedef enum blc_setting {
    BLC_SET_SQL_MODE,
    BLC_SET_CHARACTER_SET_CLIENT, /* the primary collation of that set */
    BLC_SET_COLLATION_CONNECTION,
    BLC_SET_COLLATION_SERVER,
    BLC_SET_COLLATION_DATABASE, /* 0: that of the default database */
    BLC_SET_FOREIGN_KEY_CHECKS,
    BLC_SET_UNIQUE_CHECKS,
    BLC_SET_SQL_AUTO_IS_NULL,
    BLC_SET_AUTO_INCREMENT_INCREMENT,
    BLC_SET_AUTO_INCREMENT_OFFSET,
    BLC_SET_LC_TIME_NAMES,
    BLC_SET_PSEUDO_THREAD_ID,
    BLC_SET_EXPLICIT_DEFAULTS_FOR_TIMESTAMP,
    BLC_SET_DEFAULT_COLLATION_FOR_UTF8MB4,
    BLC_SET_SQL_REQUIRE_PRIMARY_KEY,
    BLC_SET_DEFAULT_TABLE_ENCRYPTION,
    BLC_SET_CHECK_CONSTRAINT_CHECKS,
    BLC_SET_SQL_IF_EXISTS,
    BLC_SET_SYSTEM_VERSIONING_INSERT_HISTORY,
    BLC_SETTING_COUNT
} blc_setting;

/* The bits of `assumed`: one for each blc_setting, and then these. */
enum { BLC_FIELD_DATABASE = BLC_SETTING_COUNT, BLC_FIELD_TIME_ZONE, BLC_FIELD_COLLATIONS };
_Static_assert(BLC_FIELD_COLLATIONS < 32, "each field has a bit");

/* The name of each setting's system variable. */
extern const char *const blc_setting_names[BLC_SETTING_COUNT];

enum {
    BLC_NAME_SIZE = 256,       /* a name of up to 255 bytes, as events count them, and a NUL */
    BLC_COLLATIONS_SIZE = 512, /* MariaDB allows eight pairs of names */
};

/* A log does not repeat every setting for every statement, and text has only those that changed, so a
 * setting keeps its last value until the log gives another. */
typedef struct blc_settings {
    uint32_t known;         /* a bit for each blc_setting */
    uint32_t assumed;       /* see blc_tracker_assume; 0 in every session that a stage sees */
    uint32_t mysql_version; /* as in blc_dialect */
    uint64_t values[BLC_SETTING_COUNT];
    char database[BLC_NAME_SIZE];                       /* UTF-8; "" if there is none, or it is not known */
    bool bare_database;                                 /* old text gave it without quotes */
    char time_zone[BLC_NAME_SIZE];                      /* "" if not known */
    char character_set_collations[BLC_COLLATIONS_SIZE]; /* MariaDB's "utf8mb4=utf8mb4_bin,..." */
} blc_settings;

static inline bool blc_settings_have(const blc_settings *settings, blc_setting setting)
{
    return settings->known >> setting & 1;
}

static inline void blc_settings_put(blc_settings *settings, blc_setting setting, uint64_t value)
{
    settings->known |= 1U << setting;
    settings->values[setting] = value;
}

blc_dialect blc_settings_dialect(const blc_settings *settings);

/* An immutable copy of settings. Statements in a row that ran alike share one. */
typedef struct blc_session {
    blc_object object;
    blc_settings settings;
    blc_dialect dialect;
} blc_session;

blc_session *blc_session_new(const blc_settings *settings);

/* Follows the settings through a log, for a front end. All zero is ready. */
typedef struct blc_session_tracker {
    blc_settings settings;
    blc_session *snapshot; /* NULL when the settings have changed since it was taken */
    bool consulted;        /* the front end has gone by more of the settings than their dialect */
} blc_session_tracker;

void blc_tracker_set(blc_session_tracker *tracker, blc_setting setting, uint64_t value);

void blc_tracker_set_mysql_version(blc_session_tracker *tracker, uint32_t version);

/* `field` is one of the text fields of tracker->settings. False if `text` does not fit, or has a NUL. */
bool blc_tracker_set_text(blc_session_tracker *tracker, char *field, size_t field_size, blc_bytes text);

#define BLC_TRACKER_SET_TEXT(tracker, field, text)                                                           \
    blc_tracker_set_text(tracker, (tracker)->settings.field, sizeof(tracker)->settings.field, text)

/* For a front end that starts in the middle of a log: it takes `guess` for the settings there, and keeps
 * track of which the log has since given. */
void blc_tracker_assume(blc_session_tracker *tracker, const blc_settings *guess);

/* Whether that front end has read as it would have with `truth` in the place of `guess`. */
bool blc_tracker_assumed_well(const blc_session_tracker *tracker, const blc_settings *guess,
                              const blc_settings *truth);

/* Takes those of `settings` that are not merely assumed. */
void blc_tracker_take_over(blc_session_tracker *tracker, const blc_settings *settings);

/* The current settings, lent until they change; NULL if memory ran out. */
static inline blc_session *blc_tracker_session(blc_session_tracker *tracker)
{
    return tracker->snapshot ? tracker->snapshot : (tracker->snapshot = blc_session_new(&tracker->settings));
}

/* Drops the snapshot. The tracker stays usable. */
void blc_tracker_release(blc_session_tracker *tracker);

#endif
