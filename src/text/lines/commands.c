#include "text/lines/commands.h"

#include <strings.h>

#include "base/cursor.h"
#include "base/encoding.h"
#include "event/context.h"
#include "text/real.h"

void blc_commands_free(blc_commands *commands)
{
    blc_tracker_release(&commands->tracker);
    blc_buffer_free(&commands->context);
    blc_buffer_free(&commands->name);
    blc_buffer_free(&commands->value);
}

static blc_status fail_command(blc_report *report, blc_bytes command)
{
    return blc_fail(report, BLC_CORRUPT, "this command is damaged: %.*s", BLC_SHOW(command));
}

bool blc_read_timestamp(blc_bytes text, blc_timestamp *time)
{
    enum { MOST_DIGITS = 6 };
    blc_cursor cursor = blc_cursor_over(text);
    uint64_t seconds, fraction = 0;
    size_t digits = 0;
    if (!blc_cursor_number(&cursor, &seconds) || seconds > UINT32_MAX)
        return false;
    if (BLC_ACCEPT(&cursor, ".")) {
        digits = cursor.left;
        if (digits > MOST_DIGITS || !blc_cursor_number(&cursor, &fraction))
            return false;
    }
    *time = (blc_timestamp){(uint32_t)seconds, fraction & 0xffffff, digits & 0xff};
    return cursor.left == 0;
}

/* Takes a name in backticks into commands->name. False if none comes next. */
static bool take_quoted_name(blc_commands *commands, blc_cursor *cursor)
{
    if (blc_cursor_peek(cursor) != '`')
        return false;
    blc_tokenizer tokenizer = blc_tokenizer_over(blc_cursor_rest(cursor), (blc_dialect){0});
    blc_token token = blc_sql_next(&tokenizer);
    commands->name.size = 0;
    blc_token_value(token, tokenizer.dialect, &commands->name);
    blc_cursor_skip(cursor, token.text.size);
    return true;
}

blc_status blc_commands_use(blc_commands *commands, blc_bytes name, blc_report *report)
{
    blc_session_tracker *tracker = &commands->tracker;
    blc_cursor cursor = blc_cursor_over(name);
    bool bare = !take_quoted_name(commands, &cursor);
    BLC_TRY(blc_buffer_status(&commands->name, report));
    if ((!bare && cursor.left > 0) ||
        !BLC_TRACKER_SET_TEXT(tracker, database, bare ? name : blc_buffer_bytes(&commands->name)))
        return blc_fail(report, BLC_CORRUPT, "no database can have the name %.*s", BLC_SHOW(name));
    if (tracker->settings.bare_database != bare) {
        tracker->settings.bare_database = bare;
        blc_tracker_release(tracker);
    }
    return BLC_OK;
}

/* What is inside a version comment, or the command itself if it is not one. */
static blc_cursor unwrap(blc_bytes command)
{
    blc_cursor cursor = blc_cursor_over(command);
    uint64_t version;
    if (blc_bytes_end_with(command, BLC_LITERAL("*/")) &&
        (BLC_ACCEPT(&cursor, "/*!") || BLC_ACCEPT(&cursor, "/*M!")) && cursor.left >= 2) {
        cursor.left -= 2;
        (void)blc_cursor_number(&cursor, &version);
        blc_cursor_skip_blanks(&cursor);
    }
    return cursor;
}

static bool accept_scope(blc_cursor *cursor)
{
    return BLC_ACCEPT(cursor, "@@session.") || BLC_ACCEPT(cursor, "@@SESSION.");
}

bool blc_is_setting(blc_bytes command)
{
    blc_cursor cursor = unwrap(command);
    bool wrapped = cursor.left < command.size;
    if (!BLC_ACCEPT(&cursor, "SET "))
        return wrapped && BLC_ACCEPT(&cursor, "\\C ");
    return accept_scope(&cursor) || (wrapped && (BLC_ACCEPT(&cursor, "TRANSACTION ISOLATION") ||
                                                 BLC_ACCEPT(&cursor, "skip_replication=")));
}

static bool is_named(blc_bytes name, const char *wanted)
{
    return strlen(wanted) == name.size && strncasecmp((const char *)name.data, wanted, name.size) == 0;
}

static bool is_bookkeeping(blc_bytes name)
{
    static const char *const names[] = {
        "autocommit",
        "gtid_domain_id",
        "gtid_next",
        "gtid_seq_no",
        "immediate_server_version",
        "original_commit_timestamp",
        "original_server_version",
        "pseudo_replica_mode",
        "pseudo_slave_mode",
        "server_id",
        "skip_parallel_replication",
    };
    for (size_t i = 0; i < BLC_COUNT(names); i++)
        if (is_named(name, names[i]))
            return true;
    return false;
}

static bool read_setting_value(blc_setting setting, blc_bytes text, uint64_t *value)
{
    blc_cursor cursor = blc_cursor_over(text);
    *value = 0;
    if (blc_cursor_number(&cursor, value)) /* MySQL 8 masks the modes that it no longer has, in a comment */
        return cursor.left == 0 || (setting == BLC_SET_SQL_MODE && BLC_ACCEPT(&cursor, "/*!"));
    if (setting != BLC_SET_CHARACTER_SET_CLIENT)
        return setting == BLC_SET_COLLATION_DATABASE && is_named(text, "DEFAULT");
    const blc_charset *charset = blc_charset_by_name(text);
    *value = charset ? charset->primary_collation : 0;
    return charset != NULL;
}

static bool unquote(blc_bytes *text)
{
    if (text->size < 2 || text->data[0] != '\'' || text->data[text->size - 1] != '\'')
        return false;
    *text = (blc_bytes){text->data + 1, text->size - 2};
    return true;
}

typedef enum assignment { ASSIGNED, DAMAGED, NOT_KNOWN } assignment;

static assignment assign(blc_session_tracker *tracker, blc_bytes name, blc_bytes text)
{
    for (blc_setting setting = 0; setting < BLC_SETTING_COUNT; setting++) {
        uint64_t value;
        if (!is_named(name, blc_setting_names[setting]))
            continue;
        if (!read_setting_value(setting, text, &value))
            return DAMAGED;
        blc_tracker_set(tracker, setting, value);
        return ASSIGNED;
    }
    if (is_named(name, "time_zone"))
        return unquote(&text) && BLC_TRACKER_SET_TEXT(tracker, time_zone, text) ? ASSIGNED : DAMAGED;
    if (is_named(name, "character_set_collations"))
        return unquote(&text) && BLC_TRACKER_SET_TEXT(tracker, character_set_collations, text) ? ASSIGNED
                                                                                               : DAMAGED;
    return is_bookkeeping(name) ? ASSIGNED : NOT_KNOWN;
}

/* Takes a value and the comma after it. */
static blc_bytes take_value(blc_cursor *cursor)
{
    blc_cursor_skip_blanks(cursor);
    const uint8_t *start = cursor->next;
    if (BLC_ACCEPT(cursor, "'"))
        (void)blc_cursor_until(cursor, '\'');
    blc_bytes rest = blc_cursor_until(cursor, ',');
    blc_bytes value = blc_bytes_between(start, rest.data + rest.size);
    while (blc_bytes_end_with(value, BLC_LITERAL(" ")))
        value.size--;
    blc_cursor_skip_blanks(cursor);
    return value;
}

blc_status blc_commands_set(blc_commands *commands, blc_bytes command, blc_report *report)
{
    blc_cursor cursor = unwrap(command);
    blc_bytes closer = blc_bytes_between(cursor.next + cursor.left, command.data + command.size);
    if (!BLC_ACCEPT(&cursor, "SET ") || blc_cursor_peek(&cursor) != '@')
        return BLC_OK;
    blc_bytes opener = blc_bytes_between(command.data, cursor.next);
    while (cursor.left > 0) {
        const uint8_t *start = cursor.next;
        if (!accept_scope(&cursor))
            return fail_command(report, command);
        blc_bytes name = blc_cursor_until(&cursor, '=');
        blc_bytes value = take_value(&cursor);
        assignment outcome = value.size > 0 ? assign(&commands->tracker, name, value) : DAMAGED;
        if (outcome == DAMAGED || blc_bytes_contain(command, BLC_LITERAL("\0")))
            return fail_command(report, command);
        if (outcome == NOT_KNOWN) {
            blc_buffer_add(&commands->context, opener);
            blc_buffer_add(&commands->context, blc_bytes_between(start, value.data + value.size));
            blc_buffer_add(&commands->context, closer);
            blc_buffer_add_byte(&commands->context, '\0');
        }
    }
    return blc_buffer_status(&commands->context, report);
}

bool blc_is_context(blc_bytes line)
{
    blc_cursor cursor = blc_cursor_over(line);
    return BLC_ACCEPT(&cursor, "SET ") &&
           (BLC_ACCEPT(&cursor, "INSERT_ID=") || BLC_ACCEPT(&cursor, "LAST_INSERT_ID=") ||
            BLC_ACCEPT(&cursor, "@@RAND_SEED1=") || (BLC_ACCEPT(&cursor, "@") && !BLC_ACCEPT(&cursor, "@")));
}

/* `_latin1 0xE9 COLLATE `latin1_bin``, where the bytes may also be X'E9', or "" if there are none. */
static bool add_string_variable(blc_commands *commands, blc_bytes name, blc_cursor cursor, blc_bytes command)
{
    (void)blc_cursor_until(&cursor, ' ');
    blc_cursor digits = blc_cursor_over(blc_cursor_until(&cursor, ' '));
    if (BLC_ACCEPT(&digits, "X'") && digits.left > 0)
        digits.left--;
    else if (!BLC_ACCEPT(&digits, "0x") && !BLC_ACCEPT(&digits, "\"\""))
        return false;
    commands->value.size = 0;
    if (!blc_hex_decode(&commands->value, blc_cursor_rest(&digits)) || !BLC_ACCEPT(&cursor, "COLLATE "))
        return false;
    (void)BLC_ACCEPT(&cursor, "`");
    uint32_t collation = blc_collation_by_name(blc_cursor_until(&cursor, '`'));
    if (cursor.left > 0 || blc_bytes_contain(command, BLC_LITERAL("\0")))
        return false;
    if (!blc_context_add_string(&commands->context, name, collation, blc_buffer_bytes(&commands->value))) {
        blc_buffer_add(&commands->context, command); /* a newer collation, which its server will know */
        blc_buffer_add_byte(&commands->context, '\0');
    }
    return true;
}

/* mysqlbinlog prints a DOUBLE with %.14g, and nothing tells that from a DECIMAL but its shape. */
static bool add_number_variable(blc_commands *commands, blc_bytes name, blc_bytes literal)
{
    enum { PRINTED_DIGITS = 14 };
    commands->value.size = 0;
    blc_buffer_add(&commands->value, literal);
    const char *text = blc_buffer_text(&commands->value);
    if (literal.size == 0 || strspn(text, "0123456789+-.e") != literal.size)
        return false;

    size_t mantissa = strcspn(text, "e"), digits = 0;
    for (size_t i = strspn(text, "-0."); i < mantissa; i++)
        digits += text[i] != '.';
    if (strpbrk(text, ".e") && digits == PRINTED_DIGITS && text[mantissa - 1] != '0')
        commands->has_cut_variable = true;
    double value;
    if (mantissa == literal.size || !blc_read_double(literal, &value))
        return blc_context_add_variable(&commands->context, name, literal);
    return blc_context_add_double(&commands->context, name, value);
}

static bool add_variable(blc_commands *commands, blc_cursor cursor, blc_bytes command)
{
    bool quoted = take_quoted_name(commands, &cursor);
    blc_bytes name = quoted ? blc_buffer_bytes(&commands->name) : blc_cursor_until(&cursor, ':');
    if (quoted ? !BLC_ACCEPT(&cursor, ":=") : !BLC_ACCEPT(&cursor, "="))
        return false;
    blc_bytes literal = blc_cursor_rest(&cursor);
    if (blc_cursor_peek(&cursor) == '_')
        return add_string_variable(commands, name, cursor, command);
    if (blc_bytes_equal(literal, BLC_LITERAL("NULL")))
        return blc_context_add_variable(&commands->context, name, literal);
    return add_number_variable(commands, name, literal);
}

/* Old tools print these with a sign. */
BLC_INLINE bool take_integer(blc_cursor *cursor, uint64_t *number)
{
    bool negative = BLC_ACCEPT(cursor, "-");
    bool found = blc_cursor_number(cursor, number);
    *number = negative ? -*number : *number;
    return found;
}

blc_status blc_commands_add_context(blc_commands *commands, blc_bytes command, blc_report *report)
{
    blc_cursor cursor = blc_cursor_over(command);
    uint64_t first = 0, second = 0;
    bool valid;
    if (BLC_ACCEPT(&cursor, "SET INSERT_ID=")) {
        valid = take_integer(&cursor, &first) && cursor.left == 0;
        blc_context_add_insert_id(&commands->context, first);
    } else if (BLC_ACCEPT(&cursor, "SET LAST_INSERT_ID=")) {
        valid = take_integer(&cursor, &first) && cursor.left == 0;
        blc_context_add_last_insert_id(&commands->context, first);
    } else if (BLC_ACCEPT(&cursor, "SET @@RAND_SEED1=")) {
        valid = take_integer(&cursor, &first) && BLC_ACCEPT(&cursor, ", @@RAND_SEED2=") &&
                take_integer(&cursor, &second) && cursor.left == 0;
        blc_context_add_rand(&commands->context, first, second);
    } else {
        valid = BLC_ACCEPT(&cursor, "SET @") && add_variable(commands, cursor, command);
        BLC_TRY(blc_buffer_status(&commands->name, report));
        BLC_TRY(blc_buffer_status(&commands->value, report));
    }
    return valid ? blc_buffer_status(&commands->context, report) : fail_command(report, command);
}
