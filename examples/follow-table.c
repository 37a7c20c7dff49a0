/* Prints the keys of one table's changed rows. Run again, it prints only those that it has not printed yet.
 *
 *     cc follow-table.c $(pkg-config --cflags --libs binlogconv) -o follow-table
 *     ./follow-table orders.state shop orders /var/lib/mysql/bin.index
 */
#include <binlogconv.h>
#include <inttypes.h>
#include <stdio.h>

static void print_value(blc_value value)
{
    if (value.kind == BLC_VALUE_SIGNED)
        printf("%" PRId64, value.integer);
    else if (value.kind == BLC_VALUE_UNSIGNED)
        printf("%" PRIu64, value.natural);
    else
        printf("(%zu bytes)", value.size);
}

static blc_status print_row(void *context, blc_change *change)
{
    static const char *const operations[] = {"insert", "update", "delete"};
    blc_operation operation = blc_change_operation(change);
    (void)context;
    printf("%s", operations[operation]);
    for (size_t part = 0, column; (column = blc_change_key_column(change, part)) != BLC_NO_COLUMN; part++) {
        blc_value value;
        blc_status status = operation == BLC_OP_INSERT ? blc_change_after(change, column, &value)
                                                       : blc_change_before(change, column, &value);
        if (status != BLC_OK)
            return status;
        printf(" %s=", blc_change_column_name(change, column));
        print_value(value);
    }
    printf("\n");
    return BLC_OK;
}

/* The state is saved after this returns, so it never gets ahead of the output. */
static blc_status flush_output(void *context, blc_change *commit)
{
    (void)context, (void)commit;
    return fflush(stdout) == 0 ? BLC_OK : BLC_IO;
}

int main(int argc, char **argv)
{
    if (argc < 5) {
        (void)fputs("usage: follow-table STATE DATABASE TABLE LOG...\n", stderr);
        return 2;
    }
    blc_state_store store;
    blc_run *run = blc_run_new();
    if (!run)
        return 1;
    blc_status status = blc_run_state_file(run, argv[1], &store);
    if (status == BLC_OK)
        status = blc_run_on_table(run, argv[2], argv[3], print_row, NULL);
    if (status == BLC_OK) {
        blc_run_on_commit(run, flush_output, NULL);
        blc_run_keep_state(run, store, 1000);
        (void)blc_run_read(run, (const char *const *)argv + 4, (size_t)argc - 4);
        status = blc_run_finish(run);
    }
    if (status != BLC_OK)
        (void)fprintf(stderr, "follow-table: %s\n", blc_run_error(run));
    blc_run_free(run);
    return status != BLC_OK;
}
