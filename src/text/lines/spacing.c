/* Beside its statement, a Query event holds status variables and the name of the default database. The text
 * gives each only when it changes, and some never, so this works out every size that they could add up to. A
 * change that happens to give another such size goes unseen, as does a tab that became one blank. */
#include "text/lines/spacing.h"

#include "base/cursor.h"
#include "binary/format.h"

/* The sizes of status variables, each with its code. */
enum {
    ALWAYS_LOGGED = 5 + 9 + 5 + 7, /* flags, sql_mode, catalog and character sets */
    AUTO_INCREMENT = 5,
    LOCALE_OR_COLLATION = 3,
    MICROSECONDS = 4,
    TABLES_FOR_UPDATE = 9,
    XID = 9,
    SWITCH = 2,
    COUNTED = 2, /* before a name or a list */
    INVOKER = 3, /* beside the user and the host */
    COLLATION_PAIR = 4,
};

enum {
    FIRST_WITH_DATABASE_LIST = 50603,
    FIRST_WITH_DEFINITION_XID = 80000,
    MOST_LISTED_DATABASES = 16,
    LARGEST_SUM = 1024
};

typedef struct sums {
    size_t least;
    bool unbounded;
    bool possible[LARGEST_SUM]; /* counted from `least` */
} sums;

static void may_add(sums *self, size_t size)
{
    for (size_t sum = LARGEST_SUM; sum-- > size;)
        self->possible[sum] |= self->possible[sum - size];
}

static void add(sums *self, size_t size, bool certainly)
{
    if (certainly)
        self->least += size;
    else
        may_add(self, size);
}

/* What a statement names. */
typedef struct mentions {
    blc_bytes databases[MOST_LISTED_DATABASES]; /* the default one, and all that stands before a dot */
    size_t database_count;
    bool has_qualifier, reads_clock;
    size_t definer_size; /* of the user and the host; 0 without a DEFINER */
    bool has_table;      /* among its first words */
} mentions;

static blc_bytes without_quotes(blc_token token)
{
    blc_bytes value;
    (void)blc_token_plain_value(token, &value);
    return value;
}

static void mention_database(mentions *found, blc_bytes name)
{
    for (size_t i = 0; i < found->database_count; i++)
        if (blc_bytes_equal(found->databases[i], name))
            return;
    if (name.size > 0 && found->database_count < MOST_LISTED_DATABASES)
        found->databases[found->database_count++] = name;
}

static mentions find_mentions(const blc_event *event)
{
    enum { HEAD_WORDS = 5 };
    mentions found = {0};
    mention_database(&found, blc_bytes_of(event->session->settings.database));
    blc_tokenizer tokenizer = blc_tokenizer_over(event->data, event->session->dialect);
    blc_token last = {0};
    for (size_t count = 0;; count++) {
        blc_token token = blc_sql_next(&tokenizer);
        if (token.kind == BLC_TOKEN_END)
            return found;
        found.has_table |= count < HEAD_WORDS && blc_token_is(token, "TABLE");
        found.reads_clock |= blc_token_is(token, "NOW") || blc_token_is(token, "CURRENT_TIMESTAMP");
        if (blc_token_is_symbol(token, '.') &&
            (last.kind == BLC_TOKEN_NAME || (last.kind == BLC_TOKEN_WORD && last.text.data[0] > '9'))) {
            found.has_qualifier = true;
            mention_database(&found, without_quotes(last));
        } else if (blc_token_is_symbol(token, '=') && blc_token_is(last, "DEFINER") && !found.definer_size &&
                   event->statement == BLC_SQL_DEFINE) {
            found.definer_size = without_quotes(blc_sql_next(&tokenizer)).size;
            if (blc_sql_accept_symbol(&tokenizer, '@'))
                found.definer_size += without_quotes(blc_sql_next(&tokenizer)).size;
        }
        last = token;
    }
}

static bool differs_from(const blc_settings *settings, blc_setting setting, uint64_t usual)
{
    return blc_settings_have(settings, setting) && settings->values[setting] != usual;
}

static void add_settings(sums *self, const blc_event *event, bool reads_clock)
{
    const blc_settings *settings = &event->session->settings;
    if (differs_from(settings, BLC_SET_AUTO_INCREMENT_INCREMENT, 1) ||
        differs_from(settings, BLC_SET_AUTO_INCREMENT_OFFSET, 1))
        self->least += AUTO_INCREMENT;
    self->least +=
        LOCALE_OR_COLLATION * (size_t)(differs_from(settings, BLC_SET_LC_TIME_NAMES, 0) +
                                       differs_from(settings, BLC_SET_COLLATION_DATABASE, 0) +
                                       blc_settings_have(settings, BLC_SET_DEFAULT_COLLATION_FOR_UTF8MB4));
    /* A session that has set its clock to a whole second logs a fraction that the text leaves out. */
    if (event->time.digits > 0 || reads_clock)
        add(self, MICROSECONDS, event->time.digits > 0);
    if (settings->time_zone[0]) {
        size_t zone = COUNTED + strlen(settings->time_zone);
        may_add(self, zone);
        self->possible[zone + MICROSECONDS] |= event->time.digits == 0; /* for a column's default */
    }
    size_t pairs = 0;
    for (const char *at = settings->character_set_collations; *at; at++)
        pairs += *at == '=';
    /* Only in these series is an empty list the default. */
    if (pairs > 0 || (event->log->version >= 110200 && event->log->version < 110500))
        may_add(self, COUNTED + COLLATION_PAIR * pairs);
}

static void add_definition_variables(sums *self, const blc_event *event, const mentions *named)
{
    static const blc_setting switches[] = {BLC_SET_EXPLICIT_DEFAULTS_FOR_TIMESTAMP,
                                           BLC_SET_SQL_REQUIRE_PRIMARY_KEY, BLC_SET_DEFAULT_TABLE_ENCRYPTION};
    if (event->log->version >= FIRST_WITH_DEFINITION_XID)
        may_add(self, XID);
    for (size_t i = 0; i < BLC_COUNT(switches) && !event->log->mariadb; i++)
        if (blc_settings_have(&event->session->settings, switches[i]))
            may_add(self, SWITCH);
    if (named->definer_size > 0)
        may_add(self, INVOKER + named->definer_size);
    else /* one about accounts has its invoker, and one about a database has that as its default */
        self->unbounded |= !named->has_table;
}

static void add_databases(sums *self, const blc_event *event, const mentions *named, bool has_use)
{
    const blc_log *log = event->log;
    bool changes_data = blc_statement_changes_data(event->statement);
    /* The text does not show when a statement has no default database. */
    add(self, strlen(event->session->settings.database),
        (changes_data || named->has_table || named->definer_size > 0) && (has_use || !named->has_qualifier));
    if (log->mariadb || log->version < FIRST_WITH_DATABASE_LIST)
        return;
    add(self, COUNTED, changes_data);
    /* The list is left empty for a table that has foreign keys to it. */
    for (size_t i = 0; i < named->database_count; i++)
        may_add(self, named->databases[i].size + 1);
    self->unbounded |= named->database_count == MOST_LISTED_DATABASES;
}

typedef enum fit { FITS, TOO_LONG, FITS_NO_SUM } fit;

static fit fit_of(const blc_event *event, blc_spacing_clues clues)
{
    sums beside = {BLC_HEADER_SIZE + BLC_QUERY_POST_HEADER_SIZE + ALWAYS_LOGGED + sizeof "" +
                       (clues.has_checksum ? BLC_CHECKSUM_SIZE : 0),
                   /* Text that was cut from the middle of a run has not shown its server or its settings. */
                   .unbounded = !event->log->server_version[0] ||
                                !blc_settings_have(&event->session->settings, BLC_SET_SQL_MODE),
                   .possible[0] = true};
    mentions named = find_mentions(event);
    add_settings(&beside, event, named.reads_clock);
    add_databases(&beside, event, &named, clues.has_use);
    if (!blc_statement_changes_data(event->statement))
        add_definition_variables(&beside, event, &named);
    else if (event->statement == BLC_SQL_UPDATE || event->statement == BLC_SQL_CALL)
        may_add(&beside, TABLES_FOR_UPDATE);

    if (event->size < event->data.size + beside.least)
        return TOO_LONG;
    size_t rest = event->size - event->data.size - beside.least;
    return beside.unbounded || (rest < LARGEST_SUM && beside.possible[rest]) ? FITS : FITS_NO_SUM;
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
    /* A server keeps the whole text of a routine, trigger or event. */
    return clues.tabs_expanded && (blc_bytes_start_with(event->data, BLC_LITERAL("CREATE DEFINER="))
                                       ? blc_bytes_contain(event->data, wide)
                                       : quotes_contain(event, wide));
}

bool blc_spacing_matters(const blc_event *event, blc_spacing_clues clues)
{
    /* mysqlbinlog writes a part of LOAD DATA itself. */
    return event->statement != BLC_SQL_LOAD && !blc_statement_is_control(event->statement) &&
           (may_be_expanded(event, clues) || quotes_contain(event, BLC_LITERAL("\n")));
}

bool blc_spacing_was_changed(const blc_event *event, blc_spacing_clues clues)
{
    blc_bytes sql = event->data;
    fit found = fit_of(event, clues);
    bool is_untrimmed =
        blc_bytes_contain(sql, BLC_LITERAL(" \n")) || blc_bytes_contain(sql, BLC_LITERAL("\t\n"));
    return found == TOO_LONG || (found == FITS_NO_SUM && (may_be_expanded(event, clues) || !is_untrimmed));
}
