#include "select/filter/where.h"

#include <stdlib.h>
#include <strings.h>

#include "event/transaction.h"
#include "value/scalar.h"

typedef struct blc_condition {
    blc_bytes column;
    uint64_t number; /* of a column given as @N; else 0 */
    const char *value;
    bool has_column, has_type; /* some table does */
} condition;

typedef struct test {
    size_t column;
    blc_search_value sought;
} test;

struct blc_where_plan {
    bool tests_key;
    const test *telltale; /* one that must pass, and does only if its bytes are in the event; or NULL */
    size_t anchor;        /* the offset of the least common of those bytes */
    test tests[];
};

/* Ordered so that AND is the lesser of two, and OR the greater. */
typedef enum truth { NO, UNKNOWN, YES } truth;

static bool is_same_column(blc_bytes a, blc_bytes b)
{
    return a.size == b.size && strncasecmp((const char *)a.data, (const char *)b.data, a.size) == 0;
}

static bool parse_condition(condition *parsed, const char *text)
{
    blc_cursor cursor = blc_cursor_over(blc_bytes_of(text));
    bool quoted = BLC_ACCEPT(&cursor, "`");
    *parsed = (condition){.column = blc_cursor_until(&cursor, quoted ? '`' : '=')};
    if (parsed->column.size == 0 || !(quoted ? BLC_ACCEPT(&cursor, "=") : strchr(text, '=') != NULL))
        return false;
    parsed->value = (const char *)cursor.next;
    blc_cursor name = blc_cursor_over(parsed->column);
    if (quoted || !BLC_ACCEPT(&name, "@") || !blc_cursor_number(&name, &parsed->number) || name.left > 0)
        parsed->number = 0;
    return quoted || !strchr("<>! ", parsed->column.data[parsed->column.size - 1]);
}

blc_status blc_where_open(blc_where *where, const blc_options *options, blc_report *report)
{
    blc_strings given = options->wheres;
    where->report = report;
    if (given.count > 0 && !(where->conditions = calloc(given.count, sizeof *where->conditions)))
        return blc_fail_memory(report);
    for (; where->count < given.count; where->count++) {
        condition added;
        size_t at = 0;
        if (!parse_condition(&added, given.items[where->count]))
            return blc_fail(report, BLC_USAGE, "--where: '%s' is not COLUMN=VALUE",
                            given.items[where->count]);
        while (at < where->count && !is_same_column(where->conditions[at].column, added.column))
            at++;
        memmove(where->conditions + at + 1, where->conditions + at, (where->count - at) * sizeof added);
        where->conditions[at] = added;
        where->needs_names |= added.number == 0;
    }
    return BLC_OK;
}

void blc_where_free(blc_where *where)
{
    free(where->conditions);
    blc_dictionary_free(&where->followed);
    blc_dictionary_free(&where->tables);
    blc_rows_free(&where->rows);
    blc_comparer_free(&where->comparer);
    blc_buffer_free(&where->key);
    blc_buffer_free(&where->data);
}

static bool find_column(const blc_table *table, const condition *wanted, size_t *index)
{
    for (*index = 0; *index < table->column_count; ++*index) {
        const char *name = table->columns[*index].name;
        if (wanted->number != 0 ? wanted->number == *index + 1
                                : name && is_same_column(blc_bytes_of(name), wanted->column))
            return true;
    }
    return false;
}

static void start_key(blc_buffer *key, const blc_table *table)
{
    key->size = 0;
    blc_buffer_add_text(key, table->database);
    BLC_ADD(key, ".");
    blc_buffer_add_text(key, table->name);
}

static void choose_telltale(blc_where_plan *plan, size_t count)
{
    enum { LONGEST = 64 };
    for (const test *at = plan->tests; at < plan->tests + count && !plan->telltale; at++) {
        blc_bytes value = at->sought.value;
        bool has_alternative = (at > plan->tests && at[-1].column == at->column) ||
                               (at + 1 < plan->tests + count && at[1].column == at->column);
        if (has_alternative || at->sought.comparison != BLC_COMPARE_STORED || value.size == 0 ||
            value.size > LONGEST)
            continue;
        plan->telltale = at;
        while (plan->anchor + 1 < value.size && value.data[plan->anchor] == 0)
            plan->anchor++;
    }
}

blc_status blc_where_plan_table(blc_where *where, const blc_table *table, void *owner,
                                const blc_where_plan **plan)
{
    blc_where_plan *made = blc_object_allocate(owner, 1, sizeof *made + where->count * sizeof(test));
    if (!made)
        return blc_fail_memory(where->report);
    *plan = made;
    where->any_table = true;
    for (size_t i = 0; i < where->count; i++) {
        condition *wanted = &where->conditions[i];
        test *added = &made->tests[i];
        if (!find_column(table, wanted, &added->column)) {
            *plan = NULL;
            continue;
        }
        BLC_TRY(blc_search_value_make(&added->sought, &table->columns[added->column], wanted->value, owner,
                                      &where->comparer, where->report));
        wanted->has_column = true;
        wanted->has_type |= added->sought.comparison != BLC_COMPARE_NOT_OF_TYPE;
        for (size_t k = 0; k < table->key_count; k++)
            made->tests_key |= table->key[k] == added->column;
    }
    choose_telltale(made, where->count);
    start_key(&where->key, table);
    if (where->key.failed ||
        (*plan && !blc_dictionary_put(&where->tables, blc_buffer_bytes(&where->key), true)))
        return blc_fail_memory(where->report);
    return BLC_OK;
}

/* An after image may leave out the columns that did not change. */
BLC_INLINE blc_cell cell_of(const blc_rows *rows, const blc_cell *image, size_t column)
{
    return image[column].state == BLC_CELL_ABSENT && rows->before ? rows->before[column] : image[column];
}

BLC_INLINE blc_status test_image(blc_where *where, const blc_where_plan *plan, const blc_cell *image,
                                 truth *result)
{
    const blc_rows *rows = &where->rows;
    truth of_column = NO;
    *result = image ? YES : NO;
    for (size_t i = 0; i < where->count && *result != NO; i++) {
        const test *at = &plan->tests[i];
        blc_cell cell = cell_of(rows, image, at->column);
        bool equal = false;
        if (cell.state == BLC_CELL_ABSENT || cell.state == BLC_CELL_JSON_DIFFS)
            of_column = UNKNOWN;
        else
            BLC_TRY(blc_search_value_match(&at->sought, &rows->table->columns[at->column], cell,
                                           &where->comparer, &equal, where->report));
        of_column = equal ? YES : of_column;
        if (i + 1 == where->count || at[1].column != at->column) {
            *result = of_column < *result ? of_column : *result;
            of_column = NO;
        }
    }
    return BLC_OK;
}

/* Integers are widened, so that a key outlasts an ALTER from INT to BIGINT. */
static blc_status key_of(blc_where *where, const blc_cell *image, blc_bytes *key)
{
    const blc_table *table = where->rows.table;
    start_key(&where->key, table);
    for (size_t i = 0; i < table->key_count; i++) {
        const blc_column *column = &table->columns[table->key[i]];
        blc_cell cell = cell_of(&where->rows, image, table->key[i]);
        blc_buffer_add_byte(&where->key, '\0');
        if (column->type == BLC_COLUMN_INTEGER && cell.state == BLC_CELL_VALUE) {
            blc_buffer_add_le(&where->key,
                              column->sign == BLC_UNSIGNED
                                  ? blc_stored_unsigned(cell.data, cell.size)
                                  : (uint64_t)blc_stored_signed(cell.data, cell.size),
                              sizeof(uint64_t));
        } else {
            blc_buffer_add_packed(&where->key, cell.size);
            blc_buffer_add(&where->key, blc_cell_bytes(cell));
        }
    }
    *key = blc_buffer_bytes(&where->key);
    return blc_buffer_status(&where->key, where->report);
}

/* Takes a row that is being followed as a match, and moves on to its new key. */
static blc_status follow(blc_where *where, const blc_event *event, truth *before, truth after)
{
    const blc_rows *rows = &where->rows;
    bool lasts = blc_event_lasts(event);
    blc_bytes key;
    if (where->followed.entries) {
        BLC_TRY(key_of(where, rows->before, &key));
        if (blc_dictionary_get(&where->followed, key)) {
            *before = YES;
            (void)blc_dictionary_put(&where->followed, key, !lasts);
        }
    }
    if (*before != YES || after == YES || !rows->after || !lasts)
        return BLC_OK;
    BLC_TRY(key_of(where, rows->after, &key));
    return blc_dictionary_put(&where->followed, key, true) ? BLC_OK : blc_fail_memory(where->report);
}

static blc_status doubt_image(blc_where *where, const blc_event *event)
{
    if (where->warned_of_images)
        return BLC_OK;
    where->warned_of_images = true;
    return blc_tolerate(where->report, BLC_ALLOW_LOSSY, blc_event_place(event),
                        "this row of %s.%s is logged without the value that --where asks about, so it and "
                        "others like it cannot be selected: ask about a key column",
                        event->table->database, event->table->name);
}

/* Rules out most events without splitting them into rows. memmem takes longer to set up than this to run. */
static bool may_match(const blc_where_plan *plan, blc_bytes data)
{
    blc_bytes value = plan->telltale->sought.value;
    size_t column = plan->telltale->column;
    if (data.size <= column / 8 || !blc_bit(data.data, column) || data.size < value.size)
        return true;
    const uint8_t *at = data.data + plan->anchor, *end = at + (data.size - value.size) + 1;
    for (; (at = memchr(at, value.data[plan->anchor], (size_t)(end - at))); at++)
        if (memcmp(at - plan->anchor, value.data, value.size) == 0)
            return true;
    return false;
}

blc_status blc_where_rows(blc_where *where, const blc_where_plan *plan, blc_event *event, bool *kept)
{
    blc_rows *rows = &where->rows;
    blc_buffer *out = &where->data;
    *kept = !plan->telltale || where->followed.entries || may_match(plan, event->data);
    if (!*kept)
        return BLC_OK;
    BLC_TRY(blc_rows_open(rows, event, where->report));
    out->size = 0;
    while (blc_rows_remain(rows)) {
        truth before, after;
        BLC_TRY(blc_rows_next(rows, where->report));
        BLC_TRY(test_image(where, plan, rows->before, &before));
        BLC_TRY(test_image(where, plan, rows->after, &after));
        if (plan->tests_key && rows->before && (before == YES || where->followed.entries))
            BLC_TRY(follow(where, event, &before, after));
        if (before == YES || after == YES) {
            if (out->size == 0)
                blc_buffer_add(out, rows->bitmaps);
            blc_buffer_add(out, rows->raw_before);
            blc_buffer_add(out, rows->raw_after);
        } else if (BLC_UNLIKELY(before == UNKNOWN || after == UNKNOWN)) {
            BLC_TRY(doubt_image(where, event));
        }
    }
    *kept = out->size > 0;
    if (*kept) {
        size_t dropped = event->data.size - out->size;
        event->size -= dropped < event->size ? (uint32_t)dropped : 0;
        event->data = blc_buffer_bytes(out);
        where->any_row = true;
    }
    return blc_buffer_status(out, where->report);
}

blc_status blc_where_statement(blc_where *where, const blc_event *statement, blc_names *names)
{
    if (names->copies_rows) {
        if (where->warned_of_statements)
            return BLC_OK;
        where->warned_of_statements = true;
        return blc_tolerate(where->report, BLC_ALLOW_LOSSY, blc_event_place(statement),
                            "this change is logged as a statement, so --where cannot tell which rows it and "
                            "others like it touched: narrow the selection with --table or a range");
    }
    for (size_t i = 0; where->any_row && i < names->count; i++) {
        size_t database_size;
        if (names->items[i].role != BLC_ROLE_TARGET)
            continue;
        BLC_TRY(blc_names_qualify(names, &names->items[i], &where->key, &database_size, where->report));
        blc_bytes table = blc_buffer_bytes(&where->key);
        if (statement->statement != BLC_SQL_OTHER && blc_dictionary_get(&where->tables, table))
            blc_note(where->report, blc_event_place(statement), "--where leaves out a statement that %s %.*s",
                     statement->statement == BLC_SQL_TRUNCATE ? "truncates" : "redefines or drops",
                     BLC_SHOW(table));
    }
    return BLC_OK;
}

blc_status blc_where_finish(blc_where *where)
{
    for (size_t i = 0; where->any_table && i < where->count; i++) {
        const condition *wanted = &where->conditions[i];
        if (!wanted->has_column)
            return blc_fail(where->report, BLC_USAGE, "--where: no selected table has a column %.*s",
                            BLC_SHOW(wanted->column));
        if (!wanted->has_type)
            return blc_fail(where->report, BLC_USAGE,
                            "--where: '%s' is not a value of the type of column %.*s", wanted->value,
                            BLC_SHOW(wanted->column));
    }
    if (where->count > 0 && !where->any_row)
        blc_note(where->report, BLC_NOWHERE, "--where matched nothing");
    return BLC_OK;
}
