#include "output/script/restart_table.h"

#include "base/number.h"
#include "sql/literal.h"

const char *const blc_restart_columns[BLC_RESTART_FIELD_COUNT] = {
    "format",       "delivered_log", "delivered_position", "delivered_gtids", "resume_log", "resume_position",
    "resume_gtids", "definitions",   "fingerprint",        "in_doubt",        "log_id"};

void blc_restart_add_create(blc_buffer *out, const char *table)
{
    blc_buffer_printf(out, "CREATE TABLE IF NOT EXISTS %s (id INT PRIMARY KEY", table);
    for (size_t i = 0; i < BLC_RESTART_FIELD_COUNT; i++)
        blc_buffer_printf(out, ", %s LONGBLOB", blc_restart_columns[i]);
    BLC_ADD(out, ") ENGINE=InnoDB");
}

void blc_restart_add_value(blc_buffer *out, const char *value)
{
    static const char plain[] = "0123456789.-_:abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    if (!value[0] || value[strspn(value, plain)]) { /* MariaDB has a mode in which '' is NULL */
        blc_add_hex_literal(out, blc_bytes_of(value));
        return;
    }
    BLC_ADD(out, "'");
    blc_buffer_add_text(out, value);
    BLC_ADD(out, "'");
}

void blc_restart_add_update(blc_buffer *out, const char *table, unsigned row,
                            const char *const values[BLC_RESTART_FIELD_COUNT])
{
    const char *before = " SET ";
    BLC_ADD(out, "UPDATE ");
    blc_buffer_add_text(out, table);
    for (size_t i = 0; i < BLC_RESTART_FIELD_COUNT; i++) {
        if (!values[i])
            continue;
        blc_buffer_add_text(out, before);
        blc_buffer_add_text(out, blc_restart_columns[i]);
        BLC_ADD(out, "=");
        blc_restart_add_value(out, values[i]);
        before = ",";
    }
    BLC_ADD(out, " WHERE id=");
    blc_buffer_add_unsigned(out, row);
}
