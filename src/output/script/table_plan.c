#include "output/script/table_plan.h"

#include <stdlib.h>

#include "base/utf8.h"
#include "event/rows.h"
#include "output/script/checks.h"
#include "output/script/statement.h"
#include "sql/literal.h"
#include "sql/transcode.h"
#include "value/scalar.h"

/* Past this many, comparing every pair would cost more than labels are worth. */
enum { MOST_LABELS_COMPARED = 512 };

static bool is_plain_label(blc_bytes label)
{
    for (size_t i = 0; i < label.size; i++)
        if (label.data[i] < ' ' || label.data[i] > '~')
            return false;
    return label.size > 0 && label.data[label.size - 1] != ' ';
}

/* The server finds a label by its collation, so labels serve only if no two can be taken for each other. */
static bool labels_are_distinct(const blc_column *column)
{
    if (!column->labels || column->label_count > MOST_LABELS_COMPARED)
        return false;
    for (size_t i = 0; i < column->label_count; i++) {
        blc_bytes label = column->labels[i];
        if (!is_plain_label(label))
            return false;
        for (size_t j = 0; j < i; j++)
            if (column->labels[j].size == label.size &&
                strncasecmp((const char *)column->labels[j].data, (const char *)label.data, label.size) == 0)
                return false;
    }
    return true;
}

static size_t longest_label(const blc_column *column)
{
    size_t longest = 0;
    for (size_t i = 0; i < column->label_count; i++)
        longest = column->labels[i].size > longest ? column->labels[i].size : longest;
    return longest;
}

static blc_spelling spelling_of_string(const blc_charset *charset)
{
    if (charset && charset->family == BLC_CHARSET_UTF8)
        return BLC_SPELL_UTF8;
    return charset && charset->family != BLC_CHARSET_BINARY && blc_charset_round_trips(charset)
               ? BLC_SPELL_TRANSCODED
               : BLC_SPELL_BYTES;
}

static blc_spelling spelling_of(const blc_column *column)
{
    switch (column->type) {
    case BLC_COLUMN_INTEGER:
        return column->sign == BLC_SIGNED     ? BLC_SPELL_SIGNED
               : column->sign == BLC_UNSIGNED ? BLC_SPELL_UNSIGNED
                                              : BLC_SPELL_EITHER_SIGN;
    case BLC_COLUMN_FLOAT:
        return BLC_SPELL_FLOAT;
    case BLC_COLUMN_DOUBLE:
        return BLC_SPELL_DOUBLE;
    case BLC_COLUMN_DECIMAL:
        return BLC_SPELL_DECIMAL;
    case BLC_COLUMN_BIT:
        return BLC_SPELL_BIT;
    case BLC_COLUMN_YEAR:
        return BLC_SPELL_YEAR;
    case BLC_COLUMN_DATE:
    case BLC_COLUMN_TIME:
    case BLC_COLUMN_DATETIME:
    case BLC_COLUMN_TIMESTAMP:
        return BLC_SPELL_TEMPORAL;
    case BLC_COLUMN_ENUM:
    case BLC_COLUMN_SET:
        return labels_are_distinct(column) ? BLC_SPELL_LABELS : BLC_SPELL_UNSIGNED;
    case BLC_COLUMN_CHAR:
    case BLC_COLUMN_VARCHAR:
    case BLC_COLUMN_BLOB:
        return spelling_of_string(column->charset);
    case BLC_COLUMN_JSON:
        return BLC_SPELL_JSON;
    case BLC_COLUMN_UUID:
    case BLC_COLUMN_INET4:
    case BLC_COLUMN_INET6:
        return BLC_SPELL_ADDRESS;
    case BLC_COLUMN_GEOMETRY:
    case BLC_COLUMN_VECTOR:
        break;
    }
    return BLC_SPELL_BYTES;
}

static blc_way_to_find comparison_of(const blc_column *column, blc_spelling spelling)
{
    if (spelling == BLC_SPELL_BYTES || spelling == BLC_SPELL_TRANSCODED || spelling == BLC_SPELL_UTF8)
        return BLC_FIND_STRING;
    return column->type == BLC_COLUMN_SET                                ? BLC_FIND_SET
           : spelling == BLC_SPELL_JSON                                  ? BLC_FIND_JSON
           : spelling == BLC_SPELL_FLOAT || spelling == BLC_SPELL_DOUBLE ? BLC_FIND_REAL
                                                                         : BLC_FIND_PLAINLY;
}

static bool survives_case(const blc_column *column, blc_spelling spelling)
{
    if (column->type == BLC_COLUMN_CHAR || column->type == BLC_COLUMN_VARCHAR ||
        column->type == BLC_COLUMN_BLOB)
        return !column->compressed && column->charset &&
               (spelling == BLC_SPELL_UTF8 || column->charset->family == BLC_CHARSET_BINARY ||
                (spelling == BLC_SPELL_TRANSCODED && column->charset->family == BLC_CHARSET_SINGLE_BYTE));
    return column->type == BLC_COLUMN_INTEGER || spelling == BLC_SPELL_DECIMAL ||
           spelling == BLC_SPELL_FLOAT || spelling == BLC_SPELL_DOUBLE || spelling == BLC_SPELL_TEMPORAL;
}

/* All at once, each before the backtick that will end it. */
static bool names_are_writable(const blc_table *table, blc_buffer *text)
{
    bool named = true;
    blc_buffer_add_text(text, table->database);
    BLC_ADD(text, "`");
    blc_buffer_add_text(text, table->name);
    BLC_ADD(text, "`");
    for (const blc_column *column = table->columns; named && column < table->columns + table->column_count;
         column++) {
        if (column->hidden || !(named = column->name != NULL))
            continue;
        blc_buffer_add_text(text, column->name);
        BLC_ADD(text, "`");
    }
    bool writable = named && blc_name_survives(blc_buffer_text(text)) && blc_is_utf8(blc_buffer_bytes(text));
    text->size = 0;
    return writable;
}

static void describe_obstacle(blc_buffer *why, const blc_table *table, bool has_names,
                              blc_operation operation)
{
    if (table->origin == BLC_NAMES_UNKNOWN)
        blc_buffer_printf(why,
                          "%s; for readable SQL, give --schema a dump made before these rows, or log with "
                          "binlog_row_metadata=FULL",
                          table->why_unknown ? table->why_unknown : "its column names are not in the input");
    else if (!has_names)
        BLC_ADD(why, "a client would misread one of its names; readable SQL needs other names");
    else if (table->versioned)
        BLC_ADD(why,
                "it is system-versioned, and SQL would write its history anew; --format=json shows its rows");
    else if (table->sequence)
        BLC_ADD(why, "it is a sequence; --format=json shows its rows");
    else if (table->zone_dependent && operation != BLC_OP_DELETE)
        BLC_ADD(why,
                "a stored generated column reads a TIMESTAMP, in a time zone that the log does not hold; "
                "--format=json shows its rows");
}

/* Moves the contents of `text` into the plan. */
static blc_bytes keep(blc_table_plan *plan, blc_buffer *text)
{
    uint8_t *copy = blc_object_allocate(plan, text->size + BLC_BUFFER_SLACK, 1);
    blc_bytes kept = {copy, copy ? text->size : 0};
    text->failed |= !copy;
    if (copy)
        blc_put_bytes((char *)copy, blc_buffer_bytes(text));
    text->size = 0;
    return kept;
}

static bool plan_columns(blc_table_plan *plan, const blc_table *table, blc_buffer *text)
{
    enum { CLAUSE_ROOM = sizeof " AND CAST( AS UNSIGNED)=CAST( AS BINARY)" };
    plan->columns = blc_object_allocate(plan, table->column_count, sizeof *plan->columns);
    if (!plan->columns)
        return false;
    plan->row_room = plan->name.size + (size_t)2 * CLAUSE_ROOM;
    for (size_t i = 0; i < table->column_count; i++) {
        const blc_column *column = &table->columns[i];
        size_t start = text->size;
        blc_sql_add_name(text, blc_bytes_of(column->name ? column->name : ""));
        blc_spelling spelling = spelling_of(column);
        plan->columns[i] =
            (blc_column_plan){.name.size = text->size - start,
                              .spelling = spelling,
                              .comparison = (uint8_t)comparison_of(column, spelling),
                              .assignable = blc_column_is_assignable(column),
                              .constrained = column->unique,
                              .survives_case = survives_case(column, spelling),
                              .drifts = column->self_updating && table->origin != BLC_NAMES_FROM_METADATA};
        plan->row_room += 2 * plan->columns[i].name.size + CLAUSE_ROOM + BLC_SCALAR_SIZE;
        if (spelling == BLC_SPELL_LABELS)
            plan->row_room += blc_literal_room(longest_label(column));
    }
    const uint8_t *names = keep(plan, text).data;
    if (text->failed)
        return false;
    for (size_t i = 0; i < table->column_count; names += plan->columns[i++].name.size)
        plan->columns[i].name.data = names;
    for (size_t i = 0; i < table->key_count; i++)
        plan->columns[table->key[i]].in_key = true;
    for (size_t i = 0; i < table->reference_count; i++)
        for (size_t j = 0; j < table->references[i].column_count; j++)
            plan->columns[table->references[i].columns[j]].constrained = true;

    BLC_ADD(text, ": no such row in ");
    blc_check_add_words(text, table->database);
    BLC_ADD(text, ".");
    blc_check_add_words(text, table->name);
    BLC_ADD(text, " (--allow=missing-rows)");
    plan->missing_row = keep(plan, text);

    BLC_ADD(text, "INSERT INTO ");
    blc_buffer_add(text, plan->name);
    BLC_ADD(text, " (");
    for (size_t i = 0, count = 0; i < table->column_count; i++) {
        if (plan->columns[i].assignable) {
            if (count++ > 0)
                BLC_ADD(text, ",");
            blc_buffer_add(text, plan->columns[i].name);
        }
    }
    BLC_ADD(text, ") VALUES ");
    plan->insert_head = keep(plan, text);
    return true;
}

static void release_script(void *object)
{
    blc_release(((blc_table_plan *)object)->seen_by);
}

blc_table_plan *blc_table_plan_make(blc_table *table)
{
    blc_table_plan *plan = blc_object_new(sizeof *plan, release_script);
    if (!plan)
        return NULL;
    blc_buffer text = {0};
    blc_sql_add_name(&text, blc_bytes_of(table->database));
    BLC_ADD(&text, ".");
    blc_sql_add_name(&text, blc_bytes_of(table->name));
    plan->name = keep(plan, &text);
    plan->has_names = table->origin != BLC_NAMES_UNKNOWN && names_are_writable(table, &text);
    for (blc_operation operation = BLC_OP_INSERT; operation <= BLC_OP_DELETE; operation++) {
        describe_obstacle(&text, table, plan->has_names, operation);
        if (text.size == 0 && blc_table_fires(table, operation)) {
            BLC_ADD(
                &text,
                "SQL would fire its trigger again, whose effects the log already holds; for readable SQL, "
                "convert with --rows=sql and drop the trigger for the replay");
            plan->only_triggers |= (uint8_t)(1U << operation);
        }
        plan->obstacles[operation] = text.size ? (const char *)keep(plan, &text).data : NULL;
    }
    bool made = (!plan->has_names || plan_columns(plan, table, &text)) && !text.failed;
    blc_buffer_free(&text);
    if (made)
        return table->memos[BLC_MEMO_OUTPUT] = plan;
    blc_release(plan);
    return NULL;
}
