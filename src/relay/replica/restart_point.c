#include "relay/replica/restart_point.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define FORMAT_VERSION "2"

/* Outside a transaction of the source's, a write must not get a GTID that the source lacks. */
#define OPEN_UNLOGGED                                                                                        \
    "SET @relay_logs=@@sql_log_bin, sql_log_bin=0" STATEMENT_END "START TRANSACTION" STATEMENT_END
#define CLOSE_UNLOGGED "COMMIT" STATEMENT_END "SET sql_log_bin=@relay_logs" STATEMENT_END

static const char *const names[RESTART_FIELD_COUNT] = {
    "format",          "delivered_log", "delivered_position", "delivered_gtids", "resume_log",
    "resume_position", "resume_gtids",  "definitions",        "log_id",          "fingerprint",
    "in_doubt"};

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
    BLC_ADD(sql, OPEN_UNLOGGED "CREATE DATABASE IF NOT EXISTS binlogconv" STATEMENT_END
                               "CREATE TABLE IF NOT EXISTS " RESTART_TABLE " (id INT PRIMARY KEY");
    for (size_t i = 0; i < RESTART_FIELD_COUNT; i++)
        blc_buffer_printf(sql, ", %s LONGBLOB", names[i]);
    BLC_ADD(sql, ") ENGINE=InnoDB" STATEMENT_END CLOSE_UNLOGGED);
    return statement_queue_send(self->queue);
}

/* The target's result is row 1, if there is one. */
static blc_status upgrade_table(restart_point *self)
{
    blc_server *target = self->queue->target;
    blc_buffer *sql = &self->queue->text;
    const char *format = blc_server_named(target, names[RESTART_FORMAT], NULL);
    bool is_first_format = strcmp(format, "1") == 0;
    if (target->row && !is_first_format && strcmp(format, FORMAT_VERSION) != 0)
        return blc_fail(target->report, BLC_UNSUPPORTED,
                        "target: " RESTART_TABLE " has format %s, which needs a later binlogconv", format);
    for (size_t i = 0; i < RESTART_FIELD_COUNT; i++)
        if (!has_column(target, names[i]))
            blc_buffer_printf(sql,
                              OPEN_UNLOGGED "ALTER TABLE " RESTART_TABLE
                                            " ADD %s LONGBLOB" STATEMENT_END CLOSE_UNLOGGED,
                              names[i]);
    if (is_first_format)
        BLC_ADD(sql, OPEN_UNLOGGED "REPLACE INTO " RESTART_TABLE " (id, definitions) SELECT 2, definitions "
                                   "FROM " RESTART_TABLE " WHERE id=1" STATEMENT_END "UPDATE " RESTART_TABLE
                                   " SET format='" FORMAT_VERSION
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
    for (size_t i = 0; i < RESTART_FIELD_COUNT; i++)
        if (i != RESTART_DEFINITIONS)
            blc_buffer_add_text(&self->fields[i], blc_server_named(target, names[i], NULL));
    BLC_TRY(blc_server_query(target, "SELECT definitions FROM " RESTART_TABLE " WHERE id=2"));
    blc_buffer_add_text(&self->fields[RESTART_DEFINITIONS], blc_server_field(target, 0));
    for (size_t i = 0; i < RESTART_FIELD_COUNT; i++)
        BLC_TRY(blc_buffer_status(&self->fields[i], target->report));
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
    return (blc_state){.delivered = point_at(&self->fields[RESTART_DELIVERED_LOG]),
                       .resume = point_at(&self->fields[RESTART_RESUME_LOG]),
                       .schema = restart_point_field(self, RESTART_DEFINITIONS),
                       .log_id = strtoull(restart_point_field(self, RESTART_LOG_ID), NULL, 10)};
}

const char *restart_point_field(restart_point *self, restart_field field)
{
    return blc_buffer_text(&self->fields[field]);
}

bool restart_point_is_marked(const restart_point *self)
{
    return self->fields[RESTART_FINGERPRINT].size + self->fields[RESTART_IN_DOUBT].size > 0;
}

bool restart_point_awaits_xa(restart_point *self)
{
    blc_state state = restart_point_state(self);
    return state.resume.position != state.delivered.position ||
           strcmp(state.resume.gtids, state.delivered.gtids) != 0;
}

static bool differs(restart_point *self, size_t field, const char *value)
{
    return value && strcmp(value, blc_buffer_text(&self->fields[field])) != 0;
}

static void add_assignment(restart_point *self, size_t field, const char *value)
{
    blc_buffer *sql = &self->queue->text;
    BLC_ADD(sql, ", ");
    blc_buffer_add_text(sql, names[field]);
    BLC_ADD(sql, "=");
    blc_add_hex_literal(sql, blc_bytes_of(value));
    self->fields[field].size = 0;
    blc_buffer_add_text(&self->fields[field], value);
    sql->failed |= self->fields[field].failed;
}

/* A NULL value stays as it is. */
static void write_fields(restart_point *self, const char *const values[RESTART_FIELD_COUNT], bool unlogged)
{
    blc_buffer *sql = &self->queue->text;
    size_t first = 0;
    while (first < RESTART_FIELD_COUNT && !differs(self, first, values[first]))
        first++;
    if (first == RESTART_FIELD_COUNT)
        return;
    blc_buffer_add_text(sql, unlogged ? OPEN_UNLOGGED : "");
    if (!self->exists)
        BLC_ADD(sql, "REPLACE INTO " RESTART_TABLE " (id) VALUES (1), (2)" STATEMENT_END);
    self->exists = true;
    if (differs(self, RESTART_DEFINITIONS, values[RESTART_DEFINITIONS])) {
        BLC_ADD(sql, "UPDATE " RESTART_TABLE " SET id=2");
        add_assignment(self, RESTART_DEFINITIONS, values[RESTART_DEFINITIONS]);
        BLC_ADD(sql, " WHERE id=2" STATEMENT_END);
    }
    BLC_ADD(sql, "UPDATE " RESTART_TABLE " SET id=1");
    for (size_t i = first; i < RESTART_FIELD_COUNT; i++)
        if (i != RESTART_DEFINITIONS && differs(self, i, values[i]))
            add_assignment(self, i, values[i]);
    BLC_ADD(sql, " WHERE id=1" STATEMENT_END);
    blc_buffer_add_text(sql, unlogged ? CLOSE_UNLOGGED : "");
}

void restart_point_write(restart_point *self, const blc_state *state, restart_write when)
{
    char delivered[sizeof "18446744073709551615"], resume[sizeof delivered], log_id[sizeof delivered];
    const char *mark = when == RESTART_IDLE ? NULL : "";
    (void)snprintf(delivered, sizeof delivered, "%" PRIu64, state->delivered.position);
    (void)snprintf(resume, sizeof resume, "%" PRIu64, state->resume.position);
    (void)snprintf(log_id, sizeof log_id, "%" PRIu64, state->log_id);
    const char *const values[RESTART_FIELD_COUNT] = {
        [RESTART_FORMAT] = FORMAT_VERSION,
        [RESTART_DELIVERED_LOG] = state->delivered.log_name,
        [RESTART_DELIVERED_POSITION] = delivered,
        [RESTART_DELIVERED_GTIDS] = state->delivered.gtids,
        [RESTART_RESUME_LOG] = state->resume.log_name,
        [RESTART_RESUME_POSITION] = resume,
        [RESTART_RESUME_GTIDS] = state->resume.gtids,
        [RESTART_DEFINITIONS] = state->schema,
        [RESTART_LOG_ID] = log_id,
        [RESTART_FINGERPRINT] = mark,
        [RESTART_IN_DOUBT] = mark,
    };
    write_fields(self, values, when != RESTART_IN_TRANSACTION);
}

void restart_point_mark(restart_point *self, restart_field mark, const char *value)
{
    const char *values[RESTART_FIELD_COUNT] = {0};
    values[mark] = value;
    write_fields(self, values, true);
}

void restart_point_remove(restart_point *self)
{
    BLC_ADD(&self->queue->text, OPEN_UNLOGGED "DELETE FROM " RESTART_TABLE STATEMENT_END CLOSE_UNLOGGED);
    restart_point_close(self);
}
