/* Decodes every value of every changed row in some logs, and counts the rows.
 *
 *     cc count-rows.c $(pkg-config --cflags --libs binlogconv) -o count-rows
 *     ./count-rows schema.sql bin.000001 bin.000002
 */
#include <binlogconv.h>
#include <stdio.h>

typedef struct totals {
    unsigned long long rows[3], nulls;
} totals;

static blc_status count_row(void *context, blc_change *change)
{
    totals *sum = context;
    blc_operation operation = blc_change_operation(change);
    sum->rows[operation]++;
    for (size_t column = 0, count = blc_change_column_count(change); column < count; column++) {
        blc_value value;
        blc_status status = operation == BLC_OP_DELETE ? blc_change_before(change, column, &value)
                                                       : blc_change_after(change, column, &value);
        if (status != BLC_OK)
            return status;
        sum->nulls += value.kind == BLC_VALUE_NULL;
    }
    return BLC_OK;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        (void)fputs("usage: count-rows SCHEMA LOG...\n", stderr);
        return 2;
    }
    totals sum = {{0}, 0};
    blc_run *run = blc_run_new();
    if (!run)
        return 1;
    blc_status status = blc_run_set(run, "schema", argv[1]);
    if (status == BLC_OK)
        status = blc_run_on_tables(run, ".*", count_row, &sum);
    if (status == BLC_OK) {
        (void)blc_run_read(run, (const char *const *)argv + 2, (size_t)argc - 2);
        status = blc_run_finish(run);
    }
    if (status == BLC_OK)
        printf("%llu inserted, %llu updated, %llu deleted, %llu NULLs\n", sum.rows[BLC_OP_INSERT],
               sum.rows[BLC_OP_UPDATE], sum.rows[BLC_OP_DELETE], sum.nulls);
    else
        (void)fprintf(stderr, "count-rows: %s\n", blc_run_error(run));
    blc_run_free(run);
    return status != BLC_OK;
}
