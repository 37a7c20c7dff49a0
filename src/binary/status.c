#include "binary/status.h"

#include <stdio.h>

#include "base/cursor.h"

/* Each variable is a code and a value, whose size only the code tells. */
enum {
    FLAGS = 0,
    SQL_MODE = 1,
    CATALOG_WITH_NUL = 2,
    AUTO_INCREMENT = 3,
    CHARSETS = 4,
    TIME_ZONE = 5,
    CATALOG = 6,
    LC_TIME_NAMES = 7,
    DATABASE_COLLATION = 8,
    TABLES_FOR_UPDATE = 9,
    ORIGINAL_SIZE = 10,
    INVOKER = 11,
    UPDATED_DATABASES = 12,
    MICROSECONDS = 13,
    EXPLICIT_DEFAULTS = 16,
    DDL_XID = 17,
    UTF8MB4_COLLATION = 18,
    REQUIRE_PRIMARY_KEY = 19,
    TABLE_ENCRYPTION = 20,
    MARIADB_MICROSECONDS = 128, /* other forks use the codes from here on differently */
    MARIADB_XID = 129,
    MARIADB_GTID_FLAGS = 130,
    MARIADB_COLLATIONS = 131,
};

enum {
    FLAG_AUTO_IS_NULL = 1 << 14,
    FLAG_NO_CHECK_CONSTRAINTS = 1 << 15,
    FLAG_EXPLICIT_DEFAULTS = 1 << 24,
    FLAG_NO_FOREIGN_KEY_CHECKS = 1 << 26,
    FLAG_NO_UNIQUE_CHECKS = 1 << 27,
    FLAG_IF_EXISTS = 1 << 28,
    FLAG_INSERT_HISTORY = 1 << 30,
};

enum { START_ALTER = 2, COMMIT_ALTER = 4, ROLLBACK_ALTER = 8 };
enum { CLOCK_SIZE = 3, MICROSECONDS_IN_SECOND = 1000000, TOO_MANY_DATABASES = 254 };

typedef struct parser {
    blc_cursor cursor;
    blc_session_tracker *tracker;
    const blc_log *log;
    blc_query_status *status;
    const uint8_t *clock;
    /* A server leaves these out when they have their default. */
    uint16_t increment, offset, time_names, database_collation;
    bool damaged;
} parser;

/* The flag came with one patch release of each series that was then maintained. */
static bool logs_explicit_defaults(uint32_t mariadb_version)
{
    static const uint32_t first[] = {100517, 100609, 100705, 100804, 100902};
    for (size_t i = 0; i < BLC_COUNT(first); i++)
        if (mariadb_version / 100 == first[i] / 100)
            return mariadb_version >= first[i];
    return mariadb_version >= 101000;
}

static void apply_flags(parser *p, uint32_t flags)
{
    blc_session_tracker *tracker = p->tracker;
    blc_tracker_set(tracker, BLC_SET_FOREIGN_KEY_CHECKS, !(flags & FLAG_NO_FOREIGN_KEY_CHECKS));
    blc_tracker_set(tracker, BLC_SET_UNIQUE_CHECKS, !(flags & FLAG_NO_UNIQUE_CHECKS));
    blc_tracker_set(tracker, BLC_SET_SQL_AUTO_IS_NULL, !!(flags & FLAG_AUTO_IS_NULL));
    uint32_t mariadb = p->log->mariadb ? p->log->version : 0;
    if (mariadb >= 100201)
        blc_tracker_set(tracker, BLC_SET_CHECK_CONSTRAINT_CHECKS, !(flags & FLAG_NO_CHECK_CONSTRAINTS));
    if (mariadb >= 100502)
        blc_tracker_set(tracker, BLC_SET_SQL_IF_EXISTS, !!(flags & FLAG_IF_EXISTS));
    if (logs_explicit_defaults(mariadb))
        blc_tracker_set(tracker, BLC_SET_EXPLICIT_DEFAULTS_FOR_TIMESTAMP, !!(flags & FLAG_EXPLICIT_DEFAULTS));
    if (mariadb >= 101100)
        blc_tracker_set(tracker, BLC_SET_SYSTEM_VERSIONING_INSERT_HISTORY, !!(flags & FLAG_INSERT_HISTORY));
}

/* A count (1), and for each a character set and its default collation, both as collation ids (2 each). */
static void apply_collations(parser *p)
{
    char text[BLC_COLLATIONS_SIZE] = "";
    size_t size = 0;
    for (unsigned count = blc_cursor_u8(&p->cursor); count > 0 && !p->damaged; count--) {
        char collation[BLC_COLLATION_NAME_SIZE];
        const blc_charset *charset = blc_charset_by_collation(blc_cursor_u16(&p->cursor));
        if (!blc_collation_name(blc_cursor_u16(&p->cursor), collation) || !charset) {
            p->damaged = true;
            return;
        }
        size += (size_t)snprintf(text + size, sizeof text - size, "%s%s=%s", size ? "," : "", charset->name,
                                 collation);
        p->damaged = size >= sizeof text;
    }
    p->damaged |= !BLC_TRACKER_SET_TEXT(p->tracker, character_set_collations, blc_bytes_of(text));
}

static void apply_number(parser *p, blc_setting setting, size_t size)
{
    blc_tracker_set(p->tracker, setting, blc_cursor_le(&p->cursor, size));
}

static blc_bytes take_text(blc_cursor *cursor)
{
    return blc_cursor_take(cursor, blc_cursor_u8(cursor));
}

/* False for a code that is not known. */
static bool apply_variable(parser *p, uint8_t code)
{
    blc_cursor *cursor = &p->cursor;
    if (code >= MARIADB_MICROSECONDS && !p->log->mariadb && p->log->version != 0)
        return false;
    switch (code) {
    case FLAGS:
        apply_flags(p, blc_cursor_u32(cursor));
        return true;
    case SQL_MODE:
        apply_number(p, BLC_SET_SQL_MODE, 8);
        return true;
    case AUTO_INCREMENT:
        p->increment = blc_cursor_u16(cursor);
        p->offset = blc_cursor_u16(cursor);
        return true;
    case CHARSETS:
        apply_number(p, BLC_SET_CHARACTER_SET_CLIENT, 2);
        apply_number(p, BLC_SET_COLLATION_CONNECTION, 2);
        apply_number(p, BLC_SET_COLLATION_SERVER, 2);
        return true;
    case TIME_ZONE: {
        blc_bytes zone = take_text(cursor);
        p->damaged |= zone.size > 0 && !BLC_TRACKER_SET_TEXT(p->tracker, time_zone, zone);
        return true;
    }
    case LC_TIME_NAMES:
        p->time_names = blc_cursor_u16(cursor);
        return true;
    case DATABASE_COLLATION:
        p->database_collation = blc_cursor_u16(cursor);
        return true;
    case MICROSECONDS:
    case MARIADB_MICROSECONDS:
        p->clock = cursor->next;
        p->status->microseconds = (uint32_t)blc_cursor_le(cursor, CLOCK_SIZE);
        return true;
    case EXPLICIT_DEFAULTS:
        apply_number(p, BLC_SET_EXPLICIT_DEFAULTS_FOR_TIMESTAMP, 1);
        return true;
    case UTF8MB4_COLLATION:
        apply_number(p, BLC_SET_DEFAULT_COLLATION_FOR_UTF8MB4, 2);
        return true;
    case REQUIRE_PRIMARY_KEY:
        apply_number(p, BLC_SET_SQL_REQUIRE_PRIMARY_KEY, 1);
        return true;
    case TABLE_ENCRYPTION:
        apply_number(p, BLC_SET_DEFAULT_TABLE_ENCRYPTION, 1);
        return true;
    case MARIADB_COLLATIONS:
        apply_collations(p);
        return true;
    case MARIADB_GTID_FLAGS: {
        uint8_t flags = blc_cursor_u8(cursor);
        p->status->changes_nothing = flags & (START_ALTER | ROLLBACK_ALTER);
        blc_cursor_skip(cursor, flags & (COMMIT_ALTER | ROLLBACK_ALTER) ? 8 : 0);
        return true;
    }

    /* The rest serve only replication. */
    case CATALOG_WITH_NUL:
        blc_cursor_skip(cursor, blc_cursor_u8(cursor) + 1U);
        return true;
    case INVOKER:
        p->status->invoker.user = take_text(cursor);
        p->status->invoker.host = take_text(cursor);
        return true;
    case CATALOG:
        (void)take_text(cursor);
        return true;
    case ORIGINAL_SIZE:
        blc_cursor_skip(cursor, 4);
        return true;
    case TABLES_FOR_UPDATE:
    case DDL_XID:
    case MARIADB_XID:
        blc_cursor_skip(cursor, 8);
        return true;
    case UPDATED_DATABASES:
        for (unsigned count = blc_cursor_u8(cursor); count > 0 && count != TOO_MANY_DATABASES; count--)
            (void)blc_cursor_until(cursor, '\0');
        return true;
    default:
        return false;
    }
}

void blc_status_cache_clear(blc_status_cache *cache)
{
    blc_release(cache->session);
    cache->session = NULL;
    cache->added = 0;
}

static void remember(blc_status_cache *cache, blc_session *session, blc_bytes variables, const uint8_t *clock)
{
    if (session != cache->session) {
        blc_status_cache_clear(cache);
        cache->session = blc_retain(session);
    }
    struct blc_known_status *entry = &cache->entries[cache->added++ % BLC_STATUS_CACHE_ENTRIES];
    entry->size = (uint16_t)variables.size;
    entry->clock = clock ? (uint16_t)(clock - variables.data) : 0;
    memcpy(entry->bytes, variables.data, variables.size);
}

BLC_OUTLINE bool parse(blc_status_cache *cache, blc_session_tracker *tracker, const blc_log *log,
                       blc_bytes variables, blc_query_status *status)
{
    parser p = {blc_cursor_over(variables), tracker, log, status, .increment = 1, .offset = 1};
    /* New variables come last, so that a reader can stop at the first that it does not know. */
    while (p.cursor.left > 0 && apply_variable(&p, blc_cursor_u8(&p.cursor)))
        continue;
    if (p.damaged || p.cursor.overrun)
        return false;
    blc_tracker_set(tracker, BLC_SET_AUTO_INCREMENT_INCREMENT, p.increment);
    blc_tracker_set(tracker, BLC_SET_AUTO_INCREMENT_OFFSET, p.offset);
    blc_tracker_set(tracker, BLC_SET_LC_TIME_NAMES, p.time_names);
    blc_tracker_set(tracker, BLC_SET_COLLATION_DATABASE, p.database_collation);
    if (variables.size <= BLC_STATUS_CACHE_BYTES && !status->changes_nothing && !status->invoker.user.data)
        remember(cache, blc_tracker_session(tracker), variables, p.clock);
    return true;
}

static bool recall(const blc_status_cache *cache, blc_bytes variables, blc_query_status *status)
{
    for (size_t i = 0; i < cache->added && i < BLC_STATUS_CACHE_ENTRIES; i++) {
        const struct blc_known_status *entry = &cache->entries[i];
        size_t clock = entry->clock, after = clock ? clock + CLOCK_SIZE : 0;
        if (entry->size != variables.size ||
            memcmp(entry->bytes + after, variables.data + after, variables.size - after) != 0 ||
            (clock && memcmp(entry->bytes, variables.data, clock) != 0))
            continue;
        status->microseconds = clock ? (uint32_t)blc_load_le(variables.data + clock, CLOCK_SIZE) : 0;
        return true;
    }
    return false;
}

bool blc_status_apply(blc_status_cache *cache, blc_session_tracker *tracker, const blc_log *log,
                      blc_bytes variables, blc_query_status *status)
{
    *status = (blc_query_status){0};
    bool known = cache->session && cache->session == tracker->snapshot && recall(cache, variables, status);
    return (known || parse(cache, tracker, log, variables, status)) &&
           status->microseconds < MICROSECONDS_IN_SECOND;
}
