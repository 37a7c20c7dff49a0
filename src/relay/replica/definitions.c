#include "relay/replica/definitions.h"

#include <inttypes.h>
#include <isa-l/crc64.h>
#include <stdio.h>

#include "api/helpers.h"
#include "sql/statement.h"

enum { FINGERPRINT_SIZE = 2 * sizeof(uint64_t) + 1 };

/* It is stored, so what it covers cannot change from one release to the next. */
static blc_status take_fingerprint(const blc_login *login, char fingerprint[FINGERPRINT_SIZE],
                                   blc_report *report)
{
    blc_server other = {.role = "target", .report = report}; /* ours has the statement's settings */
    blc_buffer schema = {0};
    blc_status status = blc_server_connect(&other, login, 0);
    if (status == BLC_OK)
        status = blc_server_dump_schema(&other, false, &schema);
    (void)snprintf(fingerprint, FINGERPRINT_SIZE, "%016" PRIx64,
                   crc64_ecma_refl(0, blc_buffer_bytes(&schema).data, schema.size));
    blc_buffer_free(&schema);
    blc_server_close(&other);
    return status;
}

/* Whether the error says that an object which no fingerprint covers already is as the statement would leave
 * it. */
static bool is_already_done(unsigned code)
{
    static const unsigned codes[] = {
        1050, 1051, 4092, /* a view */
        1304, 1305,       /* a routine */
        1537, 1539,       /* an event */
        1396,             /* an account or role */
        1141, 1147, 1403, /* a grant */
    };
    for (size_t i = 0; i < BLC_COUNT(codes); i++)
        if (code == codes[i])
            return true;
    return false;
}

blc_status definition_run_once(blc_bytes sql, restart_point *restart, const blc_login *login, bool recovering)
{
    blc_server *target = restart->queue->target;
    char fingerprint[FINGERPRINT_SIZE];
    BLC_TRY(take_fingerprint(login, fingerprint, target->report));
    if (recovering && strcmp(fingerprint, restart_point_field(restart, BLC_RESTART_FINGERPRINT)) != 0)
        return BLC_OK;
    restart_point_mark(restart, BLC_RESTART_FINGERPRINT, fingerprint);
    BLC_TRY(statement_queue_send(restart->queue));
    blc_status status = blc_server_run(target, sql);
    if (status != BLC_REFUSED)
        return status;
    if (recovering && is_already_done(mysql_errno(target->mysql)))
        return target->report->status = BLC_OK;
    /* It has not run. With the mark left, whatever the operator does to mend that would pass for it. */
    blc_report failure = *target->report;
    restart_point_mark(restart, BLC_RESTART_FINGERPRINT, "");
    (void)statement_queue_send(restart->queue);
    return blc_adopt_failure(target->report, &failure);
}

/* Names that come an even number of times cancel out. */
static blc_status toggle_name(void *context, const char *database, const char *table)
{
    if (table)
        *(uint64_t *)context ^=
            crc64_ecma_refl(crc64_ecma_refl(0, (const uint8_t *)database, strlen(database) + 1),
                            (const uint8_t *)table, strlen(table));
    return BLC_OK;
}

blc_status definition_leaves_no_trace(blc_change *statement, bool *leaves_none)
{
    blc_bytes sql;
    sql.data = (const uint8_t *)blc_change_sql(statement, &sql.size);
    blc_tokenizer words;
    blc_head head = blc_head_of(sql, (blc_dialect){0}, &words);
    *leaves_none = false;
    if (head.verb == BLC_HEAD_RENAME && head.object == BLC_OF_TABLE) {
        uint64_t unpaired = 0;
        BLC_TRY(blc_change_each_target(statement, toggle_name, &unpaired));
        *leaves_none = unpaired == 0; /* every name that it frees, it also takes */
    } else if (head.verb == BLC_HEAD_ALTER && head.object == BLC_OF_TABLE) {
        for (blc_token token; !*leaves_none && (token = blc_sql_next(&words)).kind != BLC_TOKEN_END;)
            *leaves_none = blc_token_is(token, "EXCHANGE") && blc_sql_accept(&words, "PARTITION");
    }
    return BLC_OK;
}
