#include "event/context.h"

#include <math.h>

#include "base/number.h"
#include "sql/literal.h"
#include "sql/token.h"

void blc_context_add_insert_id(blc_buffer *context, uint64_t id)
{
    char *to = blc_buffer_reserve(context, sizeof "SET INSERT_ID=" + BLC_NUMBER_SIZE);
    if (to)
        blc_buffer_commit(context, BLC_PUT(blc_put_unsigned(BLC_PUT(to, "SET INSERT_ID="), id), "\0"));
}

void blc_context_add_last_insert_id(blc_buffer *context, uint64_t id)
{
    BLC_ADD(context, "SET LAST_INSERT_ID=");
    blc_buffer_add_unsigned(context, id);
    blc_buffer_add_byte(context, '\0');
}

void blc_context_add_rand(blc_buffer *context, uint64_t seed1, uint64_t seed2)
{
    BLC_ADD(context, "SET @@RAND_SEED1=");
    blc_buffer_add_unsigned(context, seed1);
    BLC_ADD(context, ", @@RAND_SEED2=");
    blc_buffer_add_unsigned(context, seed2);
    blc_buffer_add_byte(context, '\0');
}

static bool start_assignment(blc_buffer *context, blc_bytes name)
{
    if (blc_bytes_contain(name, BLC_LITERAL("\0")))
        return false;
    BLC_ADD(context, "SET @");
    blc_sql_add_name(context, name);
    BLC_ADD(context, ":=");
    return true;
}

bool blc_context_add_variable(blc_buffer *context, blc_bytes name, blc_bytes literal)
{
    if (!start_assignment(context, name))
        return false;
    blc_buffer_add(context, literal);
    blc_buffer_add_byte(context, '\0');
    return true;
}

bool blc_context_add_double(blc_buffer *context, blc_bytes name, double value)
{
    char text[BLC_NUMBER_SIZE];
    if (!isfinite(value))
        return false;
    size_t size = (size_t)(blc_put_sql_double(text, value) - text);
    return blc_context_add_variable(context, name, (blc_bytes){(const uint8_t *)text, size});
}

bool blc_context_add_string(blc_buffer *context, blc_bytes name, uint32_t collation, blc_bytes value)
{
    char collation_name[BLC_COLLATION_NAME_SIZE];
    const blc_charset *charset = blc_charset_by_collation(collation);
    if (!charset || !blc_collation_name(collation, collation_name) || !start_assignment(context, name))
        return false;
    BLC_ADD(context, "_");
    blc_buffer_add_text(context, charset->name);
    BLC_ADD(context, " ");
    blc_add_hex_literal(context, value);
    BLC_ADD(context, " COLLATE `");
    blc_buffer_add_text(context, collation_name);
    BLC_ADD(context, "`\0");
    return true;
}
