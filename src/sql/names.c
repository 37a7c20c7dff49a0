/* One pass over the tokens. Some keywords announce a name, or a list of tables that commas and joins carry
 * on and that other keywords end. Each pair of parentheses has its own list. */
#include "sql/names.h"

#include <stdlib.h>

#include "base/utf8.h"

typedef struct level {
    uint8_t list;  /* the blc_role of the tables being listed */
    uint8_t from;  /* the blc_role of those after a FROM; none in EXTRACT(.. FROM ..) and the like */
    bool deleting; /* in the list of DELETE FROM, which a USING may show to be one of aliases */
} level;

/* The statements in which some keywords mean something else. */
typedef enum verb { ANY_VERB, ALTER_TABLE, RENAME_TABLE, GRANT } verb;

enum { MOST_COMMON_TABLES = 32 }; /* any more are taken for real tables, which errs on the safe side */

typedef struct scanner {
    blc_names *names;
    blc_tokenizer tokenizer;
    blc_token previous, next; /* around the token at hand; the tokenizer is past `next` */
    blc_statement_kind kind;
    level level;
    verb verb;
    blc_role expected; /* of the next name */
    blc_role after_on; /* of the table of an index or a trigger */
    bool in_body;      /* of a view or stored program, which is stored and not run */
    size_t first_deleted;
    blc_bytes *common_tables; /* the names that WITH has defined */
    size_t common_count;
    bool failed;
} scanner;

#define IS_ANY BLC_TOKEN_IS_ANY
#define ACCEPT_ANY(scan, ...) (IS_ANY((scan)->next, __VA_ARGS__) && (take(scan), true))

static bool is_identifier(blc_token token)
{
    return token.kind == BLC_TOKEN_WORD || token.kind == BLC_TOKEN_NAME;
}

static void advance(scanner *scan)
{
    blc_sql_read(&scan->tokenizer, &scan->next);
}

BLC_INLINE blc_token take(scanner *scan)
{
    blc_token token = scan->next;
    advance(scan);
    return token;
}

static bool accept_symbol(scanner *scan, char symbol)
{
    return blc_token_is_symbol(scan->next, symbol) && (take(scan), true);
}

static blc_token after_next(const scanner *scan)
{
    blc_tokenizer ahead = scan->tokenizer;
    return blc_sql_next(&ahead);
}

BLC_INLINE void add(scanner *scan, blc_role role, blc_token database, blc_token name)
{
    blc_names *names = scan->names;
    if (database.kind == BLC_TOKEN_END) {
        for (size_t i = 0; i < scan->common_count; i++)
            if (blc_bytes_equal(scan->common_tables[i], name.text))
                return;
        names->needs_default = true;
        if (role == BLC_ROLE_MENTION)
            return;
    }
    if (BLC_ARRAY_GROW(names->items, names->count, names->capacity))
        names->items[names->count++] = (blc_name){role, database, name};
    else
        scan->failed = true;
}

static blc_role own(const scanner *scan, blc_role role)
{
    return scan->in_body ? BLC_ROLE_MENTION : role;
}

static void start_list(scanner *scan, blc_role role)
{
    scan->expected = role;
    scan->level.list = (uint8_t)role;
}

static void may_do(scanner *scan, blc_operation operation)
{
    if (blc_statement_changes_data(scan->kind))
        scan->names->operations |= 1U << operation;
}

/* Reads the rest of a name of up to three parts, of which the last may be a star. */
BLC_INLINE void read_name(scanner *scan, blc_token first)
{
    blc_token parts[3], none = {0};
    size_t count = 1;
    parts[0] = first;
    while (count < BLC_COUNT(parts) && accept_symbol(scan, '.'))
        parts[count++] = take(scan);
    blc_role role = scan->expected;
    scan->expected = BLC_ROLE_NONE;
    if (role != BLC_ROLE_NONE) {
        if (count == 2 && blc_token_is_symbol(parts[1], '*') && scan->verb != GRANT) /* DELETE t.* FROM */
            count = 1;
        add(scan, role, count > 1 ? parts[0] : none, parts[count > 1]);
    } else if (count > 1 && blc_token_is_symbol(scan->next, '(')) {
        role = scan->kind == BLC_SQL_CALL ? BLC_ROLE_PROGRAM : BLC_ROLE_MENTION;
        add(scan, scan->names->lists_calls ? BLC_ROLE_FUNCTION : role, parts[0], parts[1]);
    } else if (count > 1) {
        add(scan, count == 3 ? BLC_ROLE_MENTION : BLC_ROLE_COLUMN, parts[0], parts[1]);
    }
}

static void read_name_as(scanner *scan, blc_role role)
{
    if (is_identifier(scan->next)) {
        scan->expected = role;
        read_name(scan, take(scan));
    }
}

static blc_head read_head(scanner *scan, blc_token verb_word)
{
    scan->tokenizer.next = scan->next.kind == BLC_TOKEN_END ? scan->tokenizer.end : scan->next.text.data;
    blc_head head = blc_head_read(verb_word, &scan->tokenizer);
    advance(scan);
    return head;
}

static void read_table_definition(scanner *scan, const blc_head *head)
{
    blc_role target = own(scan, BLC_ROLE_TARGET);
    read_name_as(scan, target);
    if (blc_token_is_symbol(scan->next, '(') && blc_token_is(after_next(scan), "LIKE"))
        take(scan);
    if (head->verb == BLC_HEAD_DROP)
        scan->level.list = (uint8_t)target;
    else if (head->object == BLC_OF_VIEW)
        scan->in_body = true;
    else if (head->verb == BLC_HEAD_ALTER)
        scan->verb = ALTER_TABLE;
    else if (ACCEPT_ANY(scan, "LIKE"))
        scan->expected = BLC_ROLE_MENTION;
}

/* What follows CREATE, ALTER or DROP. */
BLC_OUTLINE void read_definition(scanner *scan, blc_token verb_word)
{
    blc_head head = read_head(scan, verb_word);
    blc_token none = {0};
    scan->level.list = BLC_ROLE_NONE;
    switch (head.object) {
    case BLC_OF_TABLE:
    case BLC_OF_SEQUENCE:
    case BLC_OF_VIEW:
        read_table_definition(scan, &head);
        break;
    case BLC_OF_INDEX:
        scan->after_on = own(scan, BLC_ROLE_TARGET);
        break;
    case BLC_OF_DATABASE:
        add(scan, own(scan, BLC_ROLE_DATABASE), head.unnamed ? none : take(scan), none);
        break;
    case BLC_OF_TRIGGER:
        read_name_as(scan, own(scan, BLC_ROLE_TRIGGER));
        scan->after_on = own(scan, BLC_ROLE_TARGET);
        scan->in_body = true;
        break;
    case BLC_OF_FUNCTION:
    case BLC_OF_PROCEDURE:
    case BLC_OF_EVENT:
    case BLC_OF_PACKAGE:
        read_name_as(scan, own(scan, BLC_ROLE_PROGRAM));
        scan->in_body = true;
        break;
    case BLC_OF_ACCOUNT:
    case BLC_OF_OTHER:
        break;
    }
}

BLC_OUTLINE void read_rename(scanner *scan, blc_token verb_word)
{
    if (IS_ANY(scan->next, "TABLE", "TABLES")) {
        (void)read_head(scan, verb_word);
        scan->verb = RENAME_TABLE;
        start_list(scan, own(scan, BLC_ROLE_TARGET));
    } else if (scan->verb == ALTER_TABLE ? !IS_ANY(scan->next, "COLUMN", "INDEX", "KEY") : scan->in_body) {
        (void)(ACCEPT_ANY(scan, "TO", "AS") || accept_symbol(scan, '='));
        scan->expected = own(scan, BLC_ROLE_TARGET);
    }
}

static void read_delete(scanner *scan)
{
    while (ACCEPT_ANY(scan, "LOW_PRIORITY", "QUICK", "IGNORE"))
        continue;
    if (ACCEPT_ANY(scan, "FROM")) {
        scan->level.deleting = true;
        scan->first_deleted = scan->names->count;
        start_list(scan, own(scan, BLC_ROLE_TARGET));
    } else {
        scan->level.from = (uint8_t)own(scan, BLC_ROLE_TARGET);
        start_list(scan, BLC_ROLE_MENTION);
    }
}

/* INSERT, REPLACE, UPDATE and DELETE also name functions, the events of triggers, and parts of other
 * clauses. */
static void read_change(scanner *scan, blc_token word)
{
    if (blc_token_is(word, "UPDATE") &&
        (IS_ANY(scan->previous, "KEY", "FOR") || IS_ANY(scan->next, "HISTOGRAM"))) {
        scan->level.list = BLC_ROLE_NONE;
        if (blc_token_is(scan->previous, "KEY"))
            may_do(scan, BLC_OP_UPDATE);
    } else if (IS_ANY(scan->previous, "ON", "BEFORE", "AFTER", "OR")) {
        return;
    } else if (blc_token_is(word, "UPDATE")) {
        may_do(scan, BLC_OP_UPDATE);
        while (ACCEPT_ANY(scan, "LOW_PRIORITY", "IGNORE"))
            continue;
        start_list(scan, own(scan, BLC_ROLE_TARGET));
    } else if (blc_token_is(word, "DELETE")) {
        may_do(scan, BLC_OP_DELETE);
        read_delete(scan);
    } else if (!blc_token_is_symbol(scan->next, '(') && scan->kind != BLC_SQL_CREATE_TABLE) {
        may_do(scan, BLC_OP_INSERT);
        if (blc_token_is(word, "REPLACE"))
            may_do(scan, BLC_OP_DELETE);
        while (ACCEPT_ANY(scan, "LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "IGNORE", "INTO", "TABLE"))
            continue;
        if (!IS_ANY(scan->next, "SELECT", "AS"))
            read_name_as(scan, own(scan, BLC_ROLE_TARGET));
    }
}

BLC_OUTLINE void read_table_keyword(scanner *scan)
{
    if (scan->verb == ALTER_TABLE || scan->kind == BLC_SQL_LOAD) {
        scan->expected = own(scan, BLC_ROLE_TARGET);
    } else if (scan->kind == BLC_SQL_OTHER || scan->in_body) { /* OPTIMIZE TABLE and the like */
        start_list(scan, own(scan, BLC_ROLE_TARGET));
    } else { /* short for SELECT * FROM */
        scan->expected = BLC_ROLE_SOURCE;
        scan->names->copies_rows = true;
    }
}

BLC_INLINE bool read_query_keyword(scanner *scan, blc_token word)
{
    level *here = &scan->level;
    if (IS_ANY(word, "SELECT")) {
        *here = (level){.from = (uint8_t)own(scan, BLC_ROLE_SOURCE)};
        scan->names->copies_rows |= !scan->in_body;
    } else if (IS_ANY(word, "FROM")) {
        if (here->from != BLC_ROLE_NONE)
            start_list(scan, here->from);
        here->from = BLC_ROLE_NONE;
    } else if (IS_ANY(word, "JOIN", "STRAIGHT_JOIN")) {
        if (!blc_token_is(scan->previous, "FOR")) /* else it is an index hint */
            scan->expected = here->list;
    } else if (here->deleting && IS_ANY(word, "USING")) {
        for (size_t i = scan->first_deleted; i < scan->names->count; i++)
            scan->names->items[i].role = BLC_ROLE_MENTION;
        here->deleting = false;
        scan->expected = here->list;
    } else if (IS_ANY(word, "UNION") && !IS_ANY(scan->next, "SELECT") &&
               accept_symbol(scan, '=')) { /* the tables of a MERGE table */
        scan->expected = BLC_ROLE_MENTION;
    } else if (IS_ANY(word, "WHERE", "SET", "GROUP", "ORDER", "HAVING", "LIMIT", "UNION", "EXCEPT",
                      "INTERSECT", "WINDOW", "INTO", "VALUES", "RETURNING", "WITH")) {
        if (!blc_token_is(scan->previous, "FOR"))
            *here = (level){.from = here->from};
        if (scan->kind == BLC_SQL_CREATE_TABLE && IS_ANY(word, "VALUES") && IS_ANY(scan->next, "ROW"))
            scan->names->copies_rows = true;
    } else {
        return false;
    }
    return true;
}

BLC_OUTLINE bool read_grant_keyword(scanner *scan, blc_token word)
{
    if (!blc_token_is(word, "ON"))
        return false;
    while (ACCEPT_ANY(scan, "TABLE", "FUNCTION", "PROCEDURE"))
        continue;
    read_name_as(scan, BLC_ROLE_MENTION);
    return true;
}

BLC_INLINE bool read_keyword(scanner *scan, blc_token word)
{
    if (scan->verb == GRANT)
        return read_grant_keyword(scan, word);
    if (read_query_keyword(scan, word))
        return true;
    if (IS_ANY(word, "INSERT", "REPLACE", "UPDATE", "DELETE")) {
        read_change(scan, word);
    } else if (scan->verb != ALTER_TABLE && IS_ANY(word, "CREATE", "ALTER", "DROP")) {
        read_definition(scan, word);
    } else if (IS_ANY(word, "RENAME")) {
        read_rename(scan, word);
    } else if (IS_ANY(word, "TABLE") || (scan->kind == BLC_SQL_OTHER && IS_ANY(word, "TABLES"))) {
        read_table_keyword(scan);
    } else if (scan->previous.kind == BLC_TOKEN_END && IS_ANY(word, "TRUNCATE")) {
        (void)read_head(scan, word);
        scan->expected = BLC_ROLE_TARGET;
    } else if (scan->verb == RENAME_TABLE && IS_ANY(word, "TO")) {
        scan->expected = scan->level.list;
    } else if (scan->after_on != BLC_ROLE_NONE && IS_ANY(word, "ON")) {
        read_name_as(scan, scan->after_on);
        scan->after_on = BLC_ROLE_NONE;
    } else if (IS_ANY(word, "CALL") && scan->names->lists_calls) {
        scan->expected = BLC_ROLE_PROCEDURE;
    } else if (IS_ANY(word, "REFERENCES", "CALL") ||
               (IS_ANY(word, "FOR") && blc_token_is(scan->previous, "VALUE")) ||
               (IS_ANY(word, "TRUNCATE") && scan->in_body && is_identifier(scan->next))) {
        (void)ACCEPT_ANY(scan, "TABLE");
        scan->expected = BLC_ROLE_MENTION;
    } else if (IS_ANY(word, "GRANT", "REVOKE")) {
        scan->verb = GRANT;
    } else {
        return false;
    }
    return true;
}

/* A word that is neither a keyword nor an announced name. */
BLC_INLINE void read_other(scanner *scan, blc_token token)
{
    blc_token next = scan->next;
    if (blc_token_is_symbol(next, '(') && scan->names->lists_calls)
        add(scan, BLC_ROLE_FUNCTION, (blc_token){0}, token);
    if (blc_token_is_symbol(next, '(') && !scan->names->needs_default)
        scan->names->needs_default =
            (scan->names->copies_rows || scan->in_body) &&
            !IS_ANY(token, "VALUE", "ROW", "IN", "AND", "OR", "NOT", "ON", "AS", "USING", "EXISTS", "IF",
                    "IFNULL", "COALESCE", "CONCAT", "NOW", "COUNT", "MIN", "MAX", "SUM", "CAST", "CONVERT");
    bool is_defined = blc_token_is_symbol(next, '(')
                          ? IS_ANY(scan->previous, "WITH", "RECURSIVE")
                          : IS_ANY(next, "AS") && blc_token_is_symbol(after_next(scan), '(');
    if (is_defined && blc_statement_changes_data(scan->kind) && scan->common_count < MOST_COMMON_TABLES)
        scan->common_tables[scan->common_count++] = token.text;
}

BLC_INLINE void read_identifier(scanner *scan, blc_token token)
{
    bool dotted = blc_token_is_symbol(scan->next, '.');
    if (scan->expected != BLC_ROLE_NONE && !dotted &&
        IS_ANY(token, "SELECT", "WITH", "VALUES", "TABLE", "LATERAL", "DUAL", "JSON_TABLE"))
        scan->expected = BLC_ROLE_NONE;
    if (scan->expected != BLC_ROLE_NONE || dotted)
        read_name(scan, token);
    else if (token.kind != BLC_TOKEN_WORD || !read_keyword(scan, token))
        read_other(scan, token);
}

static void read_symbol(scanner *scan, uint8_t symbol)
{
    blc_buffer *levels = &scan->names->levels;
    blc_role expected = scan->expected;
    scan->expected = BLC_ROLE_NONE;
    if (symbol == '(') {
        blc_buffer_add(levels, (blc_bytes){(const uint8_t *)&scan->level, sizeof scan->level});
        scan->level = (level){0};
        start_list(scan,
                   IS_ANY(scan->previous, "NEXTVAL", "LASTVAL", "SETVAL") ? BLC_ROLE_MENTION : expected);
    } else if (symbol == ')' && levels->size > 0) {
        levels->size -= sizeof scan->level;
        memcpy(&scan->level, levels->data + levels->size, sizeof scan->level);
    } else if (symbol == ',') {
        scan->expected = scan->level.list;
    } else if (symbol == ';') {
        scan->level = (level){0};
        scan->verb = ANY_VERB;
        scan->after_on = BLC_ROLE_NONE;
    } else if (symbol == '@') { /* a variable or a host, which may have dots */
        while (is_identifier(scan->next) && (take(scan), accept_symbol(scan, '.')))
            continue;
    }
}

BLC_INLINE bool is_number(blc_token token)
{
    size_t digits = 0;
    while (digits < token.text.size && token.text.data[digits] - (unsigned)'0' <= 9)
        digits++;
    return digits == token.text.size;
}

blc_status blc_names_scan(blc_names *names, blc_tokenizer tokenizer, blc_statement_kind kind,
                          const char *database, blc_report *report)
{
    enum { ANY_CHANGE = 1 << BLC_OP_INSERT | 1 << BLC_OP_UPDATE | 1 << BLC_OP_DELETE };
    blc_bytes common_tables[MOST_COMMON_TABLES];
    scanner scan = {.names = names, .common_tables = common_tables, .tokenizer = tokenizer, .kind = kind};
    names->count = names->levels.size = 0;
    names->operations = scan.kind == BLC_SQL_LOAD ? 1 << BLC_OP_INSERT : 0;
    names->copies_rows = blc_statement_changes_data(scan.kind);
    names->needs_default = scan.kind == BLC_SQL_LOAD; /* for its character set */
    names->dialect = tokenizer.dialect;
    names->database = database;
    take(&scan);
    for (blc_token token; (token = scan.next).kind != BLC_TOKEN_END; scan.previous = token) {
        blc_sql_read(&scan.tokenizer, &scan.next);
        if (token.kind == BLC_TOKEN_SYMBOL)
            read_symbol(&scan, token.text.data[0]);
        else if (is_identifier(token) && !is_number(token))
            read_identifier(&scan, token);
        else
            scan.expected = BLC_ROLE_NONE;
    }
    if (scan.kind == BLC_SQL_CALL && names->operations == 0)
        names->operations = ANY_CHANGE;
    return scan.failed || names->levels.failed ? blc_fail_memory(report) : BLC_OK;
}

bool blc_names_hide_target(const blc_names *names)
{
    for (size_t i = 0; i < names->count; i++)
        if (names->items[i].role == BLC_ROLE_TARGET)
            return false;
    return names->operations != 0;
}

void blc_names_free(blc_names *names)
{
    free(names->items);
    blc_buffer_free(&names->levels);
    blc_buffer_free(&names->raw);
    blc_buffer_free(&names->converted);
    blc_transcoder_free(&names->transcoder);
}

blc_status blc_names_spell(blc_names *names, blc_token token, blc_buffer *out, blc_report *report)
{
    const blc_charset *charset = names->dialect.charset;
    blc_bytes text;
    if (BLC_LIKELY(blc_token_plain_value(token, &text))) {
        blc_buffer_add(out, text);
        return blc_buffer_status(out, report);
    }
    names->raw.size = 0;
    blc_token_value(token, names->dialect, &names->raw);
    text = blc_buffer_bytes(&names->raw);
    if (charset && charset->family == BLC_CHARSET_BINARY) /* the server then reads names as UTF-8 */
        charset = NULL;
    if (!blc_is_ascii(text) && !blc_transcode(&names->transcoder, charset, text, &names->converted, &text) &&
        !names->converted.failed)
        return blc_fail(report, BLC_REFUSED, "a name in this statement is not text in its character set");
    blc_buffer_add(out, text);
    return names->raw.failed || names->converted.failed || out->failed ? blc_fail_memory(report) : BLC_OK;
}

blc_status blc_names_qualify(blc_names *names, const blc_name *name, blc_buffer *out, size_t *database_size,
                             blc_report *report)
{
    out->size = 0;
    if (name->database.kind == BLC_TOKEN_END)
        blc_buffer_add_text(out, names->database);
    else
        BLC_TRY(blc_names_spell(names, name->database, out, report));
    *database_size = out->size;
    BLC_ADD(out, ".");
    return blc_names_spell(names, name->name, out, report);
}
