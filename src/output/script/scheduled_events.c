#include "output/script/scheduled_events.h"

/* What follows the head: name [ON SCHEDULE ..] [ON COMPLETION ..] [RENAME TO name] [ENABLE | DISABLE ..]
 * [COMMENT '..'] [DO ..] */
typedef struct clauses {
    blc_token database, name; /* after the statement */
    blc_token status;         /* ENABLE, DISABLE or BLC_TOKEN_END */
    const uint8_t *before_status;
} clauses;

static void read_name(blc_tokenizer *tokenizer, clauses *found)
{
    found->database = (blc_token){.kind = BLC_TOKEN_END};
    found->name = blc_sql_next(tokenizer);
    if (blc_sql_accept_symbol(tokenizer, '.')) {
        found->database = found->name;
        found->name = blc_sql_next(tokenizer);
    }
}

static clauses read_clauses(blc_tokenizer *tokenizer)
{
    clauses found = {.status.kind = BLC_TOKEN_END};
    read_name(tokenizer, &found);
    for (size_t depth = 0;;) {
        found.before_status = tokenizer->next;
        blc_token token = blc_sql_next(tokenizer);
        if (token.kind == BLC_TOKEN_END || blc_token_is_symbol(token, ';'))
            return found;
        if (blc_token_is_symbol(token, '(') || blc_token_is_symbol(token, ')')) {
            depth += blc_token_is_symbol(token, '(') ? 1 : (size_t)-1;
        } else if (blc_token_is_symbol(token, '@') || blc_token_is_symbol(token, '.')) {
            (void)blc_sql_next(tokenizer); /* a name in the schedule, whatever word it is */
        } else if (depth == 0 && blc_token_is(token, "RENAME") && blc_sql_accept(tokenizer, "TO")) {
            read_name(tokenizer, &found);
        } else if (depth == 0 && BLC_TOKEN_IS_ANY(token, "ENABLE", "DISABLE", "COMMENT", "DO")) {
            found.status = BLC_TOKEN_IS_ANY(token, "ENABLE", "DISABLE") ? token : found.status;
            return found;
        }
    }
}

/* The statement names the definer, since one that does not would make its own account that. */
static void note_how_to_enable(const blc_event *statement, const blc_head *head, const clauses *found,
                               blc_report *report)
{
    const char *database = statement->session->settings.database;
    blc_buffer text = {0};
    if (head->definer.kind == BLC_TOKEN_END)
        BLC_ADD(&text, "<the account that altered it, which text has lost> ");
    else
        blc_buffer_add(&text, blc_bytes_between(head->definer.text.data, head->object_word.text.data));
    BLC_ADD(&text, "EVENT ");
    if (found->database.kind != BLC_TOKEN_END)
        blc_buffer_add(&text, found->database.text);
    else if (database[0])
        blc_sql_add_name(&text, blc_bytes_of(database));
    blc_buffer_add_text(&text, found->database.kind != BLC_TOKEN_END || database[0] ? "." : "");
    blc_buffer_add(&text, found->name.text);
    blc_note(report, blc_event_place(statement),
             "an event is left disabled, since the log has what it did; to have it run after the replay: "
             "ALTER DEFINER=%s ENABLE;",
             blc_buffer_text(&text));
    blc_buffer_free(&text);
}

void blc_disable_event(blc_buffer *sql, const blc_event *statement, blc_report *report)
{
    blc_tokenizer rest;
    blc_head head = blc_head_of(statement->data, statement->session->dialect, &rest);
    if (head.object != BLC_OF_EVENT || head.verb == BLC_HEAD_DROP)
        return;
    clauses found = read_clauses(&rest);
    if (blc_token_is(found.status, "DISABLE"))
        return;
    bool enables = found.status.kind != BLC_TOKEN_END;
    const uint8_t *place = enables ? found.status.text.data : found.before_status;
    blc_buffer_add(sql, blc_bytes_between(rest.start, place));
    blc_buffer_add_text(sql, enables ? "DISABLE ON SLAVE" : " DISABLE ON SLAVE");
    place += enables ? found.status.text.size : 0;
    if (place != rest.end && *place > ' ')
        BLC_ADD(sql, " ");
    blc_buffer_add(sql, blc_bytes_between(place, rest.end));
    note_how_to_enable(statement, &head, &found, report);
}
