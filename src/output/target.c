#include "output/target.h"

/* All are reserved words but QUICK, which the server too takes for a keyword here. */
static void skip_modifiers(blc_tokenizer *tokenizer, blc_statement_kind kind)
{
    static const char *const words[] = {"INTO", "FROM", "LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "IGNORE"};
    for (blc_tokenizer ahead = *tokenizer;; *tokenizer = ahead) {
        blc_token token = blc_sql_next(&ahead);
        bool modifies =
            blc_token_is_symbol(token, '(') || (kind == BLC_SQL_DELETE && blc_token_is(token, "QUICK"));
        for (size_t i = 0; !modifies && i < BLC_COUNT(words); i++)
            modifies = blc_token_is(token, words[i]);
        if (!modifies)
            return;
    }
}

/* Reads up to the table's name. */
static blc_target_action read_action(blc_tokenizer *tokenizer, blc_statement_kind kind)
{
    static const blc_target_action actions[] = {[BLC_HEAD_CREATE] = BLC_TARGET_CREATE,
                                                [BLC_HEAD_ALTER] = BLC_TARGET_ALTER,
                                                [BLC_HEAD_DROP] = BLC_TARGET_DROP,
                                                [BLC_HEAD_RENAME] = BLC_TARGET_NONE,
                                                [BLC_HEAD_TRUNCATE] = BLC_TARGET_TRUNCATE};
    blc_token token = blc_sql_next(tokenizer);
    if (kind > BLC_SQL_LOAD) {
        blc_head head = blc_head_read(token, tokenizer);
        return head.object == BLC_OF_TABLE && !head.temporary ? actions[head.verb] : BLC_TARGET_NONE;
    }
    while (kind == BLC_SQL_LOAD && token.kind != BLC_TOKEN_END && !blc_token_is(token, "TABLE"))
        token = blc_sql_next(tokenizer);
    skip_modifiers(tokenizer, kind);
    return BLC_TARGET_CHANGE;
}

static bool read_part(blc_target *target, blc_buffer *name)
{
    blc_dialect dialect = target->tokenizer.dialect;
    blc_token token = blc_sql_next(&target->tokenizer);
    if (token.kind != BLC_TOKEN_WORD && token.kind != BLC_TOKEN_NAME)
        return false;
    name->size = 0;
    blc_token_value(token, dialect, name);
    blc_bytes written = blc_buffer_bytes(name), utf8;
    if (blc_transcode(&target->transcoder, dialect.charset, written, &target->converted, &utf8) &&
        utf8.data != written.data) {
        name->size = 0;
        blc_buffer_add(name, utf8);
    }
    return true;
}

static bool read_name(blc_target *target)
{
    bool found = read_part(target, &target->table);
    target->database.size = 0;
    if (found && blc_sql_accept_symbol(&target->tokenizer, '.')) {
        blc_buffer_add(&target->database, blc_buffer_bytes(&target->table));
        found = read_part(target, &target->table);
    } else {
        blc_buffer_add_text(&target->database, target->default_database);
    }
    target->table.failed |= target->database.failed || target->converted.failed;
    return found && !target->table.failed;
}

bool blc_target_first(blc_target *target, const blc_event *statement)
{
    target->tokenizer = blc_statement_open(statement->data, statement->session->dialect);
    target->default_database = statement->session->settings.database;
    target->action = read_action(&target->tokenizer, statement->statement);
    return target->action != BLC_TARGET_NONE && read_name(target);
}

bool blc_target_next(blc_target *target)
{
    return target->action == BLC_TARGET_DROP && blc_sql_accept_symbol(&target->tokenizer, ',') &&
           read_name(target);
}

void blc_target_free(blc_target *target)
{
    blc_buffer_free(&target->database);
    blc_buffer_free(&target->table);
    blc_buffer_free(&target->converted);
    blc_transcoder_free(&target->transcoder);
}
