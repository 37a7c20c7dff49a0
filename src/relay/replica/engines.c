#include "relay/replica/engines.h"

#include <ctype.h>

#define NOT_SYSTEM " NOT IN ('mysql','sys','information_schema','performance_schema')"

static void add_folded(blc_buffer *out, const char *text)
{
    for (; *text; text++)
        blc_buffer_add_byte(out, (uint8_t)tolower((unsigned char)*text));
}

static void add_name(blc_buffer *out, const char *database, const char *table)
{
    blc_buffer_add_byte(out, '\0');
    add_folded(out, database);
    BLC_ADD(out, ".");
    add_folded(out, table);
}

static blc_status read_names(table_engines *self, blc_server *target)
{
    BLC_TRY(blc_server_query(target,
                             "SELECT table_schema, table_name FROM information_schema.tables WHERE "
                             "engine IN (SELECT engine FROM information_schema.engines WHERE "
                             "transactions='NO' AND engine<>'BLACKHOLE') AND table_schema" NOT_SYSTEM));
    if (!target->row)
        return BLC_OK;
    for (; target->row; blc_server_next_row(target))
        add_name(&self->names, blc_server_field(target, 0), blc_server_field(target, 1));
    blc_buffer_add_byte(&self->names, '\0');
    BLC_TRY(blc_server_query(
        target, "SELECT 1 FROM information_schema.triggers WHERE trigger_schema" NOT_SYSTEM
                " UNION SELECT 1 FROM information_schema.views WHERE table_schema" NOT_SYSTEM
                " UNION SELECT 1 FROM information_schema.routines WHERE routine_type='FUNCTION' AND "
                "routine_schema" NOT_SYSTEM));
    self->has_programs = target->row != NULL;
    return blc_buffer_status(&self->names, target->report);
}

blc_status table_engines_look(table_engines *self, const blc_login *login, blc_report *report)
{
    blc_server target = {.role = "target", .report = report};
    table_engines_free(self);
    blc_status status = blc_server_connect(&target, login, 0);
    if (status == BLC_OK)
        status = read_names(self, &target);
    blc_server_close(&target);
    return status;
}

bool table_engines_lack_transactions(table_engines *self, const char *database, const char *table)
{
    if (table_engines_all_transact(self))
        return false;
    self->wanted.size = 0;
    add_name(&self->wanted, database, table);
    blc_buffer_add_byte(&self->wanted, '\0');
    blc_bytes wanted = blc_buffer_bytes(&self->wanted);
    if (!blc_bytes_equal(wanted, blc_buffer_bytes(&self->latest))) {
        self->latest_is_among = blc_bytes_contain(blc_buffer_bytes(&self->names), wanted);
        self->latest.size = 0;
        blc_buffer_add(&self->latest, wanted);
    }
    return self->latest_is_among || self->wanted.failed;
}

void table_engines_free(table_engines *self)
{
    blc_buffer_free(&self->names);
    blc_buffer_free(&self->latest);
    blc_buffer_free(&self->wanted);
    *self = (table_engines){0};
}
