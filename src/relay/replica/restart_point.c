#include "relay/replica/restart_point.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define TABLE "binlogconv.relay_state"
#define FORMAT_VERSION "1"

enum {
    FORMAT,
    DELIVERED_LOG,
    DELIVERED_POSITION,
    DELIVERED_GTIDS,
    RESUME_LOG,
    RESUME_POSITION,
    RESUME_GTIDS,
    SCHEMA,
    FINGERPRINT
};

static const char *const names[RESTART_FIELD_COUNT] = {
    "format",          "delivered_log", "delivered_position", "delivered_gtids", "resume_log",
    "resume_position", "resume_gtids",  "definitions",        "fingerprint"};

/* Outside a transaction of the source's, a write must not get a GTID that the source lacks. */
static blc_status run_unlogged(blc_server *target, blc_buffer *sql)
{
    blc_status status = blc_server_query(target, "SET sql_log_bin=0");
    if (status == BLC_OK)
        status = blc_server_run_buffer(target, sql);
    blc_buffer_free(sql);
    return status == BLC_OK ? blc_server_query(target, "SET sql_log_bin=1") : status;
}

blc_status restart_point_open(restart_point *self)
{
    blc_server *target = self->target;
    blc_buffer sql = {0};
    BLC_ADD(&sql, "CREATE DATABASE IF NOT EXISTS binlogconv");
    BLC_TRY(run_unlogged(target, &sql));
    BLC_ADD(&sql, "CREATE TABLE IF NOT EXISTS " TABLE " (id INT PRIMARY KEY");
    for (size_t i = 0; i < RESTART_FIELD_COUNT; i++)
        blc_buffer_printf(&sql, ", %s LONGBLOB", names[i]);
    BLC_ADD(&sql, ") ENGINE=InnoDB");
    BLC_TRY(run_unlogged(target, &sql));

    BLC_TRY(blc_server_query(target, "SELECT * FROM " TABLE " WHERE id=1"));
    self->exists = target->row != NULL;
    for (size_t i = 0; i < RESTART_FIELD_COUNT; i++) {
        blc_buffer_add_text(&self->fields[i], blc_server_named(target, names[i], NULL));
        BLC_TRY(blc_buffer_status(&self->fields[i], target->report));
    }
    if (self->exists && strcmp(blc_buffer_text(&self->fields[FORMAT]), FORMAT_VERSION) != 0)
        return blc_fail(target->report, BLC_UNSUPPORTED,
                        "target: " TABLE " has format %s, which needs a later binlogconv",
                        blc_buffer_text(&self->fields[FORMAT]));
    return BLC_OK;
}

void restart_point_close(restart_point *self)
{
    for (size_t i = 0; i < RESTART_FIELD_COUNT; i++)
        blc_buffer_free(&self->fields[i]);
    self->exists = false;
}

static blc_point point_at(blc_buffer *fields)
{
    return (blc_point){blc_buffer_text(&fields[0]), strtoull(blc_buffer_text(&fields[1]), NULL, 10),
                       blc_buffer_text(&fields[2])};
}

blc_state restart_point_state(restart_point *self)
{
    return (blc_state){point_at(&self->fields[DELIVERED_LOG]), point_at(&self->fields[RESUME_LOG]),
                       blc_buffer_text(&self->fields[SCHEMA])};
}

/* A NULL value stays as it is. */
static blc_status write_fields(restart_point *self, const char *const values[RESTART_FIELD_COUNT],
                               bool in_transaction)
{
    blc_buffer sql = {0};
    bool changes = false;
    blc_buffer_add_text(&sql, self->exists ? "UPDATE " TABLE " SET id=1" : "INSERT INTO " TABLE " SET id=1");
    for (size_t i = 0; i < RESTART_FIELD_COUNT; i++) {
        if (!values[i] || strcmp(values[i], blc_buffer_text(&self->fields[i])) == 0)
            continue;
        blc_buffer_printf(&sql, ", %s=", names[i]);
        blc_add_hex_literal(&sql, blc_bytes_of(values[i]));
        self->fields[i].size = 0;
        blc_buffer_add_text(&self->fields[i], values[i]);
        changes = true;
    }
    if (self->exists)
        BLC_ADD(&sql, " WHERE id=1");
    self->exists = true;
    blc_status status = !changes         ? BLC_OK
                        : in_transaction ? blc_server_run_buffer(self->target, &sql)
                                         : run_unlogged(self->target, &sql);
    blc_buffer_free(&sql);
    return status;
}

blc_status restart_point_write(restart_point *self, const blc_state *state, restart_write when)
{
    char delivered[sizeof "18446744073709551615"], resume[sizeof delivered];
    (void)snprintf(delivered, sizeof delivered, "%" PRIu64, state->delivered.position);
    (void)snprintf(resume, sizeof resume, "%" PRIu64, state->resume.position);
    const char *const values[RESTART_FIELD_COUNT] = {FORMAT_VERSION,
                                                     state->delivered.log_name,
                                                     delivered,
                                                     state->delivered.gtids,
                                                     state->resume.log_name,
                                                     resume,
                                                     state->resume.gtids,
                                                     state->schema,
                                                     when == RESTART_IDLE ? NULL : ""};
    return write_fields(self, values, when == RESTART_IN_TRANSACTION);
}

const char *restart_point_fingerprint(restart_point *self)
{
    return blc_buffer_text(&self->fields[FINGERPRINT]);
}

blc_status restart_point_set_fingerprint(restart_point *self, const char *fingerprint)
{
    return write_fields(self, (const char *const[RESTART_FIELD_COUNT]){[FINGERPRINT] = fingerprint}, false);
}

blc_status restart_point_remove(restart_point *self)
{
    blc_buffer sql = {0};
    BLC_ADD(&sql, "DELETE FROM " TABLE);
    return run_unlogged(self->target, &sql);
}
