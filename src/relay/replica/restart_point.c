#include "relay/replica/restart_point.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Outside a transaction of the source's, a write must not get a GTID that the source lacks. */
#define OPEN_UNLOGGED                                                                                        \
    "SET @relay_logs=@@sql_log_bin, sql_log_bin=0" STATEMENT_END "START TRANSACTION" STATEMENT_END
#define CLOSE_UNLOGGED "COMMIT" STATEMENT_END "SET sql_log_bin=@relay_logs" STATEMENT_END

static bool has_column(const blc_server *target, const char *name)
{
    for (unsigned i = 0; i < mysql_num_fields(target->result); i++)
        if (strcmp(mysql_fetch_field_direct(target->result, i)->name, name) == 0)
            return true;
    return false;
}

static blc_status make_table(restart_point *self)
{
    blc_buffer *sql = &self->queue->text;
    BLC_ADD(sql, OPEN_UNLOGGED "CREATE DATABASE IF NOT EXISTS binlogconv" STATEMENT_END);
    blc_restart_add_create(sql, RESTART_TABLE);
    BLC_ADD(sql, STATEMENT_END CLOSE_UNLOGGED);
    return statement_queue_send(self->queue);
}

/* The target's result is row 1, if there is one. */
static blc_status upgrade_table(restart_point *self)
{
    blc_server *target = self->queue->target;
    blc_buffer *sql = &self->queue->text;
    const char *format = blc_server_named(target, blc_restart_columns[BLC_RESTART_FORMAT], NULL);
    bool is_first_format = strcmp(format, "1") == 0;
    if (target->row && !is_first_format && strcmp(format, BLC_RESTART_FORMAT_VERSION) != 0)
        return blc_fail(target->report, BLC_UNSUPPORTED,
                        "target: " RESTART_TABLE " has format %s, which needs a later binlogconv", format);
    for (size_t i = 0; i < BLC_RESTART_FIELD_COUNT; i++)
        if (!has_column(target, blc_restart_columns[i]))
            blc_buffer_printf(sql,
                              OPEN_UNLOGGED "ALTER TABLE " RESTART_TABLE
                                            " ADD %s LONGBLOB" STATEMENT_END CLOSE_UNLOGGED,
                              blc_restart_columns[i]);
    if (is_first_format)
        BLC_ADD(sql, OPEN_UNLOGGED "REPLACE INTO " RESTART_TABLE " (id, definitions) SELECT 2, definitions "
                                   "FROM " RESTART_TABLE " WHERE id=1" STATEMENT_END "UPDATE " RESTART_TABLE
                                   " SET format='" BLC_RESTART_FORMAT_VERSION
                                   "', definitions=NULL WHERE id=1" STATEMENT_END CLOSE_UNLOGGED);
    return statement_queue_send(self->queue);
}

blc_status restart_point_open(restart_point *self)
{
    blc_server *target = self->queue->target;
    BLC_TRY(make_table(self));
    BLC_TRY(blc_server_query(target, "SELECT * FROM " RESTART_TABLE " WHERE id=1"));
    BLC_TRY(upgrade_table(self));
    if (!(self->exists = target->row != NULL))
        return BLC_OK;
    for (size_t i = 0; i < BLC_RESTART_FIELD_COUNT; i++)
        if (i != BLC_RESTART_DEFINITIONS)
            blc_buffer_add_text(&self->fields[i], blc_server_named(target, blc_restart_columns[i], NULL));
    BLC_TRY(blc_server_query(target, "SELECT definitions FROM " RESTART_TABLE " WHERE id=2"));
    blc_buffer_add_text(&self->fields[BLC_RESTART_DEFINITIONS], blc_server_field(target, 0));
    for (size_t i = 0; i < BLC_RESTART_FIELD_COUNT; i++)
        BLC_TRY(blc_buffer_status(&self->fields[i], target->report));
    return BLC_OK;
}

void restart_point_close(restart_point *self)
{
    for (size_t i = 0; i < BLC_RESTART_FIELD_COUNT; i++)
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
    return (blc_state){.delivered = point_at(&self->fields[BLC_RESTART_DELIVERED_LOG]),
                       .resume = point_at(&self->fields[BLC_RESTART_RESUME_LOG]),
                       .schema = restart_point_field(self, BLC_RESTART_DEFINITIONS),
                       .log_id = strtoull(restart_point_field(self, BLC_RESTART_LOG_ID), NULL, 10)};
}

const char *restart_point_field(restart_point *self, blc_restart_field field)
{
    return blc_buffer_text(&self->fields[field]);
}

bool restart_point_is_marked(const restart_point *self)
{
    return self->fields[BLC_RESTART_FINGERPRINT].size + self->fields[BLC_RESTART_IN_DOUBT].size > 0;
}

bool restart_point_awaits_xa(restart_point *self)
{
    blc_state state = restart_point_state(self);
    return state.resume.position != state.delivered.position ||
           strcmp(state.resume.gtids, state.delivered.gtids) != 0;
}

/* A NULL value stays as it is. */
static void write_fields(restart_point *self, const char *const values[BLC_RESTART_FIELD_COUNT],
                         bool unlogged)
{
    enum { ROW_COUNT = 2 };
    blc_buffer *sql = &self->queue->text;
    const char *changed[ROW_COUNT][BLC_RESTART_FIELD_COUNT] = {{0}};
    bool has_changed[ROW_COUNT] = {false};
    for (size_t i = 0; i < BLC_RESTART_FIELD_COUNT; i++) {
        blc_buffer *field = &self->fields[i];
        if (!values[i] || strcmp(values[i], blc_buffer_text(field)) == 0)
            continue;
        size_t row = i == BLC_RESTART_DEFINITIONS;
        changed[row][i] = values[i];
        has_changed[row] = true;
        field->size = 0;
        blc_buffer_add_text(field, values[i]);
        sql->failed |= field->failed;
    }
    if (!has_changed[0] && !has_changed[1])
        return;
    blc_buffer_add_text(sql, unlogged ? OPEN_UNLOGGED : "");
    if (!self->exists)
        BLC_ADD(sql, "REPLACE INTO " RESTART_TABLE " (id) VALUES (1), (2)" STATEMENT_END);
    self->exists = true;
    for (unsigned row = 0; row < ROW_COUNT; row++) {
        if (has_changed[row]) {
            blc_restart_add_update(sql, RESTART_TABLE, row + 1, changed[row]);
            BLC_ADD(sql, STATEMENT_END);
        }
    }
    blc_buffer_add_text(sql, unlogged ? CLOSE_UNLOGGED : "");
}

void restart_point_write(restart_point *self, const blc_state *state, restart_write when)
{
    char delivered[sizeof "18446744073709551615"], resume[sizeof delivered], log_id[sizeof delivered];
    const char *mark = when == RESTART_IDLE ? NULL : "";
    (void)snprintf(delivered, sizeof delivered, "%" PRIu64, state->delivered.position);
    (void)snprintf(resume, sizeof resume, "%" PRIu64, state->resume.position);
    (void)snprintf(log_id, sizeof log_id, "%" PRIu64, state->log_id);
    const char *const values[BLC_RESTART_FIELD_COUNT] = {
        [BLC_RESTART_FORMAT] = BLC_RESTART_FORMAT_VERSION,
        [BLC_RESTART_DELIVERED_LOG] = state->delivered.log_name,
        [BLC_RESTART_DELIVERED_POSITION] = delivered,
        [BLC_RESTART_DELIVERED_GTIDS] = state->delivered.gtids,
        [BLC_RESTART_RESUME_LOG] = state->resume.log_name,
        [BLC_RESTART_RESUME_POSITION] = resume,
        [BLC_RESTART_RESUME_GTIDS] = state->resume.gtids,
        [BLC_RESTART_DEFINITIONS] = state->schema,
        [BLC_RESTART_LOG_ID] = log_id,
        [BLC_RESTART_FINGERPRINT] = mark,
        [BLC_RESTART_IN_DOUBT] = mark,
    };
    write_fields(self, values, when != RESTART_IN_TRANSACTION);
}

void restart_point_mark(restart_point *self, blc_restart_field mark, const char *value)
{
    const char *values[BLC_RESTART_FIELD_COUNT] = {0};
    values[mark] = value;
    write_fields(self, values, true);
}

void restart_point_remove(restart_point *self)
{
    BLC_ADD(&self->queue->text, OPEN_UNLOGGED "DELETE FROM " RESTART_TABLE STATEMENT_END CLOSE_UNLOGGED);
    restart_point_close(self);
}
