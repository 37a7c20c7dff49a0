/* What kind of statement a text is. */
#ifndef BLC_SQL_STATEMENT_H
#define BLC_SQL_STATEMENT_H

#include "sql/definition_head.h"

typedef enum blc_statement_kind {
    /* Data changes. */
    BLC_SQL_INSERT, /* also REPLACE */
    BLC_SQL_UPDATE,
    BLC_SQL_DELETE,
    BLC_SQL_LOAD,
    BLC_SQL_CALL, /* SELECT, DO, CALL or WITH: logged because of what it changed */
    /* Changes of definition, and administration. */
    BLC_SQL_CREATE_TABLE, /* not temporary */
    BLC_SQL_CREATE_DATABASE,
    BLC_SQL_ALTER_DATABASE,
    BLC_SQL_DROP_DATABASE,
    BLC_SQL_DEFINE, /* any other CREATE, ALTER, DROP or RENAME */
    BLC_SQL_TRUNCATE,
    BLC_SQL_OTHER, /* GRANT, FLUSH, OPTIMIZE and the like */
    /* Transaction control. */
    BLC_SQL_SAVEPOINT,
    BLC_SQL_ROLLBACK_TO,
    BLC_SQL_RELEASE,
    BLC_SQL_BEGIN,
    BLC_SQL_COMMIT,
    BLC_SQL_ROLLBACK,
    BLC_SQL_XA_START,
    BLC_SQL_XA_END,
    BLC_SQL_XA_PREPARE,
    BLC_SQL_XA_COMMIT,
    BLC_SQL_XA_ROLLBACK,
    BLC_SQL_NOTHING, /* only comments */
} blc_statement_kind;

static inline bool blc_statement_changes_data(blc_statement_kind kind)
{
    return kind <= BLC_SQL_CALL;
}

static inline bool blc_statement_defines(blc_statement_kind kind)
{
    return kind >= BLC_SQL_CREATE_TABLE && kind <= BLC_SQL_DEFINE;
}

static inline bool blc_statement_is_control(blc_statement_kind kind)
{
    return kind >= BLC_SQL_SAVEPOINT;
}

blc_statement_kind blc_statement_classify_by_tokens(blc_bytes sql, blc_dialect dialect);

BLC_INLINE blc_statement_kind blc_statement_classify(blc_bytes sql, blc_dialect dialect)
{
    /* Nearly every statement of a busy log is one of these, and needs no tokenizer. */
    enum { VERB_SIZE = 7 };
    if (sql.size > VERB_SIZE) {
        uint64_t start = (blc_load_le(sql.data, 8) | 0x202020202020) << 8;
        if (start == blc_load_le((const uint8_t *)"\0insert ", 8))
            return BLC_SQL_INSERT;
        if (start == blc_load_le((const uint8_t *)"\0update ", 8))
            return BLC_SQL_UPDATE;
        if (start == blc_load_le((const uint8_t *)"\0delete ", 8))
            return BLC_SQL_DELETE;
    }
    if (blc_bytes_equal(sql, BLC_LITERAL("BEGIN")) || blc_bytes_equal(sql, BLC_LITERAL("START TRANSACTION")))
        return BLC_SQL_BEGIN;
    if (blc_bytes_equal(sql, BLC_LITERAL("COMMIT")))
        return BLC_SQL_COMMIT;
    return blc_statement_classify_by_tokens(sql, dialect);
}

/* Whether an ALTER DATABASE goes straight on to its options, and so means the default database. */
static inline bool blc_statement_lacks_database_name(blc_bytes sql, blc_dialect dialect)
{
    return blc_head_of(sql, dialect, NULL).unnamed;
}

/* Whether a CREATE TABLE is the one that a server logs in place of a CREATE .. SELECT. */
bool blc_statement_is_server_written(blc_bytes sql, bool in_transaction);

/* Whether it is laid out as by SHOW CREATE TABLE, but lacks the table options that a copy of that would have.
 */
bool blc_statement_has_server_layout(blc_bytes sql);

/* The dialect that a CREATE TABLE from a session with `dialect` is really in: a server writes its own in
 * UTF-8 and with backslash escapes. Only the layout shows those that it logs outside a transaction, as all do
 * for CREATE .. LIKE a temporary table, and MySQL before 8.0.21 for CREATE .. SELECT. */
blc_dialect blc_create_table_dialect(blc_bytes sql, bool server_written, blc_dialect dialect);

#endif
