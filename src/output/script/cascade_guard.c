#include "output/script/cascade_guard.h"

#include "sql/literal.h"

static void add_equality(blc_buffer *out, const char *column, const char *name)
{
    blc_buffer_add_text(out, column);
    blc_add_string_literal(out, blc_bytes_of(name));
}

void blc_cascade_guard_add_table(blc_buffer *parents, const blc_table *table)
{
    blc_buffer_add_text(parents, parents->size > 0 ? "\nOR " : "");
    add_equality(parents, "unique_constraint_schema=", table->database);
    add_equality(parents, " AND referenced_table_name=", table->name);
    for (const blc_reference *key = table->references; key < table->references + table->reference_count;
         key++) {
        if (key->on_delete == BLC_ON_RESTRICT && key->on_update == BLC_ON_RESTRICT)
            continue;
        add_equality(parents, " AND NOT (constraint_schema=", key->database);
        add_equality(parents, " AND table_name=", key->table);
        BLC_ADD(parents, ")");
    }
}

void blc_cascade_guard_write(blc_buffer *out, blc_style style, blc_buffer *parents)
{
    BLC_ADD(out,
            "SET sql_mode=IFNULL((SELECT CONCAT('binlogconv: ',constraint_schema,'.',table_name,' has a "
            "cascading foreign key: convert with a --schema that has it or without --compact') FROM "
            "information_schema.referential_constraints WHERE (delete_rule NOT IN ('RESTRICT','NO ACTION') "
            "OR update_rule NOT IN ('RESTRICT','NO ACTION')) AND (");
    blc_buffer_add(out, blc_buffer_bytes(parents));
    BLC_ADD(out, ") LIMIT 1),@@sql_mode)");
    blc_add_send(out, style);
    out->failed |= parents->failed;
    parents->size = 0;
}
