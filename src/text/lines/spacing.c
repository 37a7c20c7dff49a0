/* Beside its statement, a Query event holds status variables and the name of the default database, which the
 * text shows only in part. Their size is certain in two cases, both of statements that change rows:
 * - MySQL writes a BEGIN along with the first statement, and gives both the same.
 * - MariaDB's follow from the session, but for a few of known size. MySQL's do not: they list every database
 *   that a trigger or view has used. */
#include "text/lines/spacing.h"

#include "binary/format.h"

/* The sizes of status variables, each with its code. */
enum {
    ALWAYS_LOGGED = 5 + 9 + 5 + 7, /* flags, sql_mode, catalog and character sets */
    AUTO_INCREMENT = 5,
    LOCALE_OR_COLLATION = 3,
    MICROSECONDS = 4,
    TABLES_FOR_UPDATE = 9,
    COUNTED = 2, /* before a name or a list */
    COLLATION_PAIR = 4,
};

enum {
    FIRST_MYSQL_WITH_EARLY_BEGIN = 50600,
    FIRST_MARIADB_WITH_COLLATION_LIST = 110200,
    FIRST_UNMEASURED_MARIADB = 120000,
};

static bool differs_from(const blc_settings *settings, blc_setting setting, uint64_t usual)
{
    return blc_settings_have(settings, setting) && settings->values[setting] != usual;
}

static size_t mariadb_overhead(const blc_settings *settings, bool has_checksum)
{
    size_t size = BLC_HEADER_SIZE + BLC_QUERY_POST_HEADER_SIZE + ALWAYS_LOGGED + strlen(settings->database) +
                  sizeof "" + (has_checksum ? BLC_CHECKSUM_SIZE : 0);
    if (differs_from(settings, BLC_SET_AUTO_INCREMENT_INCREMENT, 1) ||
        differs_from(settings, BLC_SET_AUTO_INCREMENT_OFFSET, 1))
        size += AUTO_INCREMENT;
    return size + LOCALE_OR_COLLATION * (size_t)(differs_from(settings, BLC_SET_LC_TIME_NAMES, 0) +
                                                 differs_from(settings, BLC_SET_COLLATION_DATABASE, 0));
}

/* Whether some of the `count` sizes add up to `sum`. */
static bool is_sum_of(int64_t sum, const int64_t *sizes, size_t count)
{
    return sum == 0 || (count > 0 && (is_sum_of(sum, sizes + 1, count - 1) ||
                                      is_sum_of(sum - sizes[0], sizes + 1, count - 1)));
}

static int64_t collation_list_size(const blc_settings *settings)
{
    int64_t pairs = 0;
    for (const char *at = settings->character_set_collations; *at; at++)
        pairs += *at == '=';
    return pairs > 0 ? COUNTED + COLLATION_PAIR * pairs : 0;
}

/* Whether what comes and goes without a trace in the text adds up to `excess`. */
static bool is_explained(const blc_event *event, int64_t excess)
{
    const blc_settings *settings = &event->session->settings;
    int64_t zone = settings->time_zone[0] ? COUNTED + (int64_t)strlen(settings->time_zone) : 0;
    if (!event->log->mariadb) { /* the BEGIN may have had what the statement lacks */
        const int64_t sizes[] = {
            zone, -zone, MICROSECONDS, -MICROSECONDS, TABLES_FOR_UPDATE, -TABLES_FOR_UPDATE};
        return is_sum_of(excess, sizes, BLC_COUNT(sizes));
    }
    /* Nothing shows that a statement has no default database. */
    int64_t database =
        blc_bytes_contain(event->data, BLC_LITERAL(".")) ? (int64_t)strlen(settings->database) : 0;
    const int64_t sizes[] = {zone, MICROSECONDS, TABLES_FOR_UPDATE, -database, collation_list_size(settings)};
    return is_sum_of(excess, sizes, BLC_COUNT(sizes));
}

/* An older mariadb-binlog does not print character_set_collations, and an empty list is like none. */
static bool may_hide_collations(const blc_event *event, int64_t excess)
{
    enum { MOST_PAIRS = 64 };
    if (event->log->version < FIRST_MARIADB_WITH_COLLATION_LIST ||
        event->session->settings.character_set_collations[0])
        return false;
    for (int64_t pairs = 0; pairs < MOST_PAIRS; pairs++)
        if (is_explained(event, excess - COUNTED - COLLATION_PAIR * pairs))
            return true;
    return false;
}

static bool quotes_contain(const blc_event *event, blc_bytes wanted)
{
    blc_tokenizer tokenizer = blc_tokenizer_over(event->data, event->session->dialect);
    for (blc_token token; (token = blc_sql_skim(&tokenizer)).kind != BLC_TOKEN_END;)
        if (token.kind != BLC_TOKEN_COMMENT && blc_bytes_contain(token.text, wanted))
            return true;
    return false;
}

static bool may_be_expanded(const blc_event *event, blc_spacing_clues clues)
{
    const blc_bytes wide = BLC_LITERAL("  ");
    if (!clues.tabs_expanded || !blc_bytes_contain(event->data, wide))
        return false;
    /* A server keeps the whole text of a routine, trigger or event, though not of a view. */
    return (event->statement == BLC_SQL_DEFINE && blc_bytes_contain(event->data, BLC_LITERAL(" DEFINER=")) &&
            !blc_bytes_contain(event->data, BLC_LITERAL(" ALGORITHM="))) ||
           quotes_contain(event, wide);
}

bool blc_spacing_matters(const blc_event *event, blc_spacing_clues clues)
{
    return !blc_statement_is_control(event->statement) &&
           (may_be_expanded(event, clues) || quotes_contain(event, BLC_LITERAL("\n")));
}

/* Text from the middle of a run has not shown its settings, and mysqlbinlog writes a part of LOAD DATA
 * itself. */
static bool can_be_measured(const blc_event *event, blc_spacing_clues clues)
{
    return blc_statement_changes_data(event->statement) && event->statement != BLC_SQL_LOAD &&
           blc_settings_have(&event->session->settings, BLC_SET_SQL_MODE) &&
           (event->log->mariadb ||
            (event->log->version >= FIRST_MYSQL_WITH_EARLY_BEGIN && clues.begin_overhead > 0));
}

blc_spacing blc_spacing_judge(const blc_event *event, blc_spacing_clues clues)
{
    const blc_log *log = event->log;
    /* Expanded tabs prove that the text was saved anew, so there only a fitting size clears a statement. */
    bool suspected = may_be_expanded(event, clues);
    if (event->statement != BLC_SQL_LOAD && event->size < BLC_HEADER_SIZE + event->data.size)
        return BLC_SPACING_CHANGED;
    if (!can_be_measured(event, clues))
        return suspected ? BLC_SPACING_CHANGED : BLC_SPACING_KEPT;

    size_t overhead =
        log->mariadb ? mariadb_overhead(&event->session->settings, clues.has_checksum) : clues.begin_overhead;
    int64_t excess = (int64_t)event->size - (int64_t)(event->data.size + overhead);
    if (!log->mariadb && clues.follows_begin)
        return excess == 0 ? BLC_SPACING_KEPT : BLC_SPACING_CHANGED;
    if (is_explained(event, excess) && (!suspected || excess >= 0))
        return BLC_SPACING_KEPT;
    bool is_certain = log->mariadb && log->version < FIRST_UNMEASURED_MARIADB && clues.shows_database &&
                      !may_hide_collations(event, excess);
    return suspected || is_certain ? BLC_SPACING_CHANGED : BLC_SPACING_DOUBTFUL;
}
