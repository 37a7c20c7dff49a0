#include "schema/ddl/uses.h"

#include "schema/ddl/definition.h"
#include "sql/names.h"

static const char *const operation_words[] = {
    [BLC_OP_INSERT] = "INSERT", [BLC_OP_UPDATE] = "UPDATE", [BLC_OP_DELETE] = "DELETE"};
static const char *const use_words[] = {[BLC_WRITES] = "WRITES",
                                        [BLC_READS] = "READS",
                                        [BLC_CALLS] = "CALLS",
                                        [BLC_RUNS] = "RUNS",
                                        [BLC_TAKES] = "TAKES"};

static bool find_kind(const blc_name *name, const char *qualifier, blc_use_kind *kind)
{
    switch (name->role) {
    case BLC_ROLE_TARGET:
        *kind = BLC_WRITES;
        return true;
    case BLC_ROLE_SOURCE:
        *kind = BLC_READS;
        return true;
    case BLC_ROLE_FUNCTION:
        *kind = BLC_CALLS;
        return true;
    case BLC_ROLE_PROCEDURE:
        *kind = BLC_RUNS;
        return true;
    default:
        *kind = BLC_TAKES;
        return name->role == BLC_ROLE_COLUMN &&
               (blc_names_match(qualifier, "NEW") || blc_names_match(qualifier, "OLD"));
    }
}

static const char *spell(const blc_ddl *ddl, blc_token token)
{
    blc_ddl at = *ddl;
    at.token = token;
    at.tokenizer.next = at.tokenizer.end;
    return blc_ddl_name(&at);
}

const char *blc_uses_read(const blc_ddl *ddl, const char *own, const char *implied)
{
    blc_report silent = {0};
    blc_names names = {.lists_calls = true};
    blc_buffer text = {0};
    blc_tokenizer body = ddl->tokenizer;
    body.next = ddl->token.kind == BLC_TOKEN_END ? body.end : ddl->token.text.data;
    text.failed = blc_names_scan(&names, body, BLC_SQL_CALL, implied, &silent) != BLC_OK;
    for (size_t i = 0; i < BLC_COUNT(operation_words); i++)
        if (names.operations >> i & 1)
            blc_buffer_printf(&text, "%s ", operation_words[i]);
    for (size_t i = 0; i < names.count; i++) {
        const blc_name *name = &names.items[i];
        const char *database = name->database.kind == BLC_TOKEN_END ? implied : spell(ddl, name->database);
        blc_use_kind kind;
        if (!find_kind(name, database, &kind))
            continue;
        blc_buffer_printf(&text, "%s ", use_words[kind]);
        bool is_plain = kind == BLC_TAKES || strcmp(database, own) == 0;
        blc_add_qualified(&text, (blc_qualified){is_plain ? "" : database, spell(ddl, name->name)});
        BLC_ADD(&text, " ");
    }
    BLC_ADD(&text, "END");
    const char *list = blc_workspace_copy(ddl->space, blc_buffer_bytes(&text));
    ddl->space->out_of_memory |= text.failed;
    blc_buffer_free(&text);
    blc_names_free(&names);
    return list;
}

blc_uses blc_uses_parse(blc_workspace *space, blc_bytes text, const char *own)
{
    blc_ddl ddl = blc_ddl_over(space, blc_tokenizer_over(text, (blc_dialect){0}), own);
    blc_uses uses = {0};
    while (!blc_ddl_at_end(&ddl)) {
        blc_token word = blc_ddl_take(&ddl);
        for (size_t i = 0; i < BLC_COUNT(operation_words); i++)
            uses.operations |= (unsigned)blc_token_is(word, operation_words[i]) << i;
        for (size_t i = 0; i < BLC_COUNT(use_words); i++)
            if (blc_token_is(word, use_words[i]))
                BLC_APPEND(space, uses.list, ((blc_use){(blc_use_kind)i, blc_ddl_table_name(&ddl, own)}));
    }
    return uses;
}
