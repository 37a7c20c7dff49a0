/* What the tail of each type of header leads to. */
#include "text/lines/assembler.h"

/* The number after a label such as "thread_id=", which comes next but for blanks; else 0. */
BLC_INLINE uint64_t take_field(blc_cursor *cursor, blc_bytes label)
{
    uint64_t number = 0;
    if (BLC_UNLIKELY(!BLC_ACCEPT(cursor, "\t") || blc_cursor_peek(cursor) <= ' '))
        blc_cursor_skip_blanks(cursor);
    if (blc_cursor_accept(cursor, label)) {
        (void)BLC_ACCEPT(cursor, "-");
        (void)blc_cursor_number(cursor, &number);
    }
    return number;
}

static void read_query_fields(blc_assembler *self, blc_bytes text)
{
    blc_cursor fields = blc_cursor_over(text);
    self->is_compressed = BLC_ACCEPT(&fields, "_compressed");
    self->tabs_expanded = blc_cursor_peek(&fields) == ' ';
    self->thread_id = (uint32_t)take_field(&fields, BLC_LITERAL("thread_id="));
    (void)take_field(&fields, BLC_LITERAL("exec_time="));
    self->error_code = (uint16_t)take_field(&fields, BLC_LITERAL("error_code="));
    blc_echo_keep(&self->query_text, text);
}

static blc_status open_query(blc_assembler *self, blc_bytes fields)
{
    if (!blc_echo_is(&self->query_text, fields))
        read_query_fields(self, fields);
    return BLC_OK;
}

static blc_status open_gtid(blc_assembler *self, blc_bytes text)
{
    blc_cursor fields = blc_cursor_over(text);
    blc_cursor_skip_blanks(&fields);
    int first = blc_cursor_peek(&fields);
    if (first >= '0' && first <= '9') {
        self->logs.tool = BLC_TOOL_MARIADB;
        self->gtid = (blc_gtid_event){0};
        if (!blc_gtid_parse(&self->gtid.gtid, blc_cursor_until(&fields, ' ')))
            return blc_fail(self->report, BLC_CORRUPT, "the GTID of this event is damaged");
        self->gtid.transactional = blc_bytes_contain(blc_cursor_rest(&fields), BLC_LITERAL(" trans"));
        self->in_alter_phase = blc_bytes_contain(blc_cursor_rest(&fields), BLC_LITERAL(" ALTER"));
        BLC_TRY(blc_assembler_yield_gtid(self));
        self->expected = BLC_EXPECT_BEGIN;
        return BLC_OK;
    }
    self->logs.tool = BLC_TOOL_MYSQL;
    (void)take_field(&fields, BLC_LITERAL("last_committed="));
    self->gtid.sequence_number = take_field(&fields, BLC_LITERAL("sequence_number="));
    blc_cursor_skip_blanks(&fields);
    (void)(BLC_ACCEPT(&fields, "rbr_only=yes") || BLC_ACCEPT(&fields, "rbr_only=no"));
    (void)take_field(&fields, BLC_LITERAL("original_committed_timestamp="));
    self->gtid.commit_microseconds = take_field(&fields, BLC_LITERAL("immediate_commit_timestamp="));
    return BLC_OK;
}

/* A list has a line for each source, and a comma after all but the last. */
blc_status blc_assembler_add_to_gtid_list(blc_assembler *self, blc_bytes text)
{
    blc_cursor part = blc_cursor_over(text);
    blc_cursor_skip_blanks(&part);
    (void)BLC_ACCEPT(&part, "[empty]");
    bool goes_on = blc_bytes_end_with(blc_cursor_rest(&part), BLC_LITERAL(","));
    blc_buffer_add(&self->scratch, blc_cursor_until(&part, ']'));
    BLC_TRY(blc_buffer_status(&self->scratch, self->report));
    self->expected = goes_on ? BLC_EXPECT_GTID_LIST : BLC_EXPECT_ANYTHING;
    if (goes_on || blc_text_is_relay(&self->logs))
        return BLC_OK;
    blc_event event;
    blc_text_event(&event, &self->logs, &self->logs.headers.current, BLC_EVENT_PREVIOUS_GTIDS);
    event.data = blc_buffer_bytes(&self->scratch);
    return blc_text_yield(&self->logs, &event);
}

static blc_status open_mysql_list(blc_assembler *self, blc_bytes rest)
{
    (void)rest;
    self->logs.tool = BLC_TOOL_MYSQL;
    self->scratch.size = 0;
    return BLC_OK;
}

static blc_status open_mariadb_list(blc_assembler *self, blc_bytes rest)
{
    self->scratch.size = 0;
    return blc_assembler_add_to_gtid_list(self, rest);
}

static blc_status open_original(blc_assembler *self, blc_bytes rest)
{
    (void)rest;
    return blc_row_events_open_original(&self->row_events);
}

static blc_status open_payload(blc_assembler *self, blc_bytes rest)
{
    blc_headers *headers = &self->logs.headers;
    (void)rest;
    headers->in_payload = true;
    headers->payload_position = headers->current.position;
    headers->payload_end = headers->current.end_position;
    return BLC_OK;
}

static blc_status take_start(blc_assembler *self, blc_bytes rest)
{
    return blc_text_logs_start(&self->logs, rest);
}

static blc_status take_rotate(blc_assembler *self, blc_bytes rest)
{
    BLC_TRY(blc_assembler_end_filtered(self));
    BLC_TRY(blc_text_logs_rotate(&self->logs, rest));
    if (!self->logs.log)
        self->expected = BLC_EXPECT_EVENT;
    return BLC_OK;
}

static blc_status take_stop(blc_assembler *self, blc_bytes rest)
{
    (void)rest;
    BLC_TRY(blc_assembler_end_filtered(self));
    blc_event event;
    blc_text_event(&event, &self->logs, &self->logs.headers.current, BLC_EVENT_STOP);
    return blc_text_is_relay(&self->logs) ? BLC_OK : blc_text_yield(&self->logs, &event);
}

static blc_status take_incident(blc_assembler *self, blc_bytes rest)
{
    (void)rest;
    return blc_tolerate(self->report, BLC_ALLOW_GAPS, blc_assembler_here(self),
                        "the server logged an Incident: it made changes here that are not in the log, so "
                        "start from a later backup");
}

typedef struct event_type {
    const char *name;                                        /* with which the tail starts */
    blc_expectation next;                                    /* unless `take` decides otherwise */
    blc_status (*take)(blc_assembler *self, blc_bytes rest); /* may be NULL */
} event_type;

/* The commonest come first. */
static const event_type types[] = {
    {"Query", BLC_EXPECT_QUERY, open_query},
    {"Anonymous_GTID", BLC_EXPECT_GTID_NEXT, open_gtid},
    {"GTID", BLC_EXPECT_GTID_NEXT, open_gtid},
    {"Xid", BLC_EXPECT_COMMIT, NULL},
    {"Intvar", BLC_EXPECT_CONTEXT, NULL},
    {"Annotate_rows", BLC_EXPECT_ANYTHING, open_original},
    {"Rows_query", BLC_EXPECT_ROWS_QUERY, open_original},
    {"User_var", BLC_EXPECT_CONTEXT, NULL},
    {"Rand", BLC_EXPECT_CONTEXT, NULL},
    {"Transaction_Payload", BLC_EXPECT_ANYTHING, open_payload},
    {"XA ", BLC_EXPECT_XA_PREPARE, NULL},
    {"XID = ", BLC_EXPECT_XA_PREPARE, NULL},
    {"Execute_load_query", BLC_EXPECT_QUERY, open_query},
    {"Start:", BLC_EXPECT_START, take_start},
    {"Rotate", BLC_EXPECT_ANYTHING, take_rotate},
    {"Stop", BLC_EXPECT_ANYTHING, take_stop},
    {"Previous-GTIDs", BLC_EXPECT_GTID_LIST, open_mysql_list},
    {"Gtid list [", BLC_EXPECT_GTID_LIST, open_mariadb_list},
    {"Incident", BLC_EXPECT_ANYTHING, take_incident},
    {"Append_block", BLC_EXPECT_ANYTHING, NULL},
    {"Begin_load_query", BLC_EXPECT_ANYTHING, NULL},
    {"Binlog checkpoint", BLC_EXPECT_ANYTHING, NULL},
    {"Delete_file", BLC_EXPECT_ANYTHING, NULL},
    {"Dummy event", BLC_EXPECT_ANYTHING, NULL},
    {"Encryption", BLC_EXPECT_ANYTHING, NULL},
    {"Heartbeat", BLC_EXPECT_ANYTHING, NULL},
    {"Ignorable", BLC_EXPECT_ANYTHING, NULL},
    {"Transaction_context", BLC_EXPECT_ANYTHING, NULL},
    {"Unrecognized ignorable", BLC_EXPECT_ANYTHING, NULL},
    {"View_change", BLC_EXPECT_ANYTHING, NULL},
};

blc_status blc_assembler_take_unknown(blc_assembler *self, blc_bytes tail)
{
    return blc_tolerate(self->report, BLC_ALLOW_LOSSY, blc_assembler_here(self),
                        "this event may hold changes, but its text cannot be read (%.*s); convert the binary "
                        "log itself",
                        BLC_SHOW(tail));
}

BLC_INLINE bool is_rows_tail(blc_bytes tail)
{
    blc_cursor cursor = blc_cursor_over(tail);
    return (BLC_ACCEPT(&cursor, "Update_") || BLC_ACCEPT(&cursor, "Write_") ||
            BLC_ACCEPT(&cursor, "Delete_")) &&
           (BLC_ACCEPT(&cursor, "rows") || BLC_ACCEPT(&cursor, "compressed_rows"));
}

blc_status blc_assembler_take_tail(blc_assembler *self, blc_bytes tail)
{
    self->expected = tail.size == 0 ? BLC_EXPECT_TAIL : BLC_EXPECT_ANYTHING;
    if (BLC_UNLIKELY(tail.size == 0))
        return BLC_OK;
    /* The headers of a statement's rows come together, before their contents. */
    if (blc_bytes_start_with(tail, BLC_LITERAL("Table_map:")))
        return blc_row_events_announce(&self->row_events, false, tail);
    if (is_rows_tail(tail))
        return blc_row_events_announce(&self->row_events, true, tail);
    if (BLC_UNLIKELY(blc_row_events_wait(&self->row_events)))
        BLC_TRY(blc_row_events_settle(&self->row_events));

#pragma GCC unroll 32 /* so that each comparison has a constant size */
    for (size_t i = 0; i < BLC_COUNT(types); i++) {
        blc_cursor rest = blc_cursor_over(tail);
        if (blc_cursor_accept(&rest, blc_bytes_of(types[i].name))) {
            self->expected = types[i].next;
            return types[i].take ? types[i].take(self, blc_cursor_rest(&rest)) : BLC_OK;
        }
    }
    return blc_assembler_take_unknown(self, tail);
}
