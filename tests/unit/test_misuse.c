/* A failed or misplaced call fails the whole run. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "conversion.h"

typedef struct client {
    blc_run *run;
    void (*in_callback)(blc_run *run);
    unsigned rows;
} client;

static blc_status count_row(void *context, blc_change *change)
{
    client *self = context;
    (void)change;
    self->rows++;
    if (self->in_callback)
        self->in_callback(self->run);
    return BLC_OK;
}

static blc_status read_log(blc_run *run)
{
    char path[PATH_MAX];
    return blc_run_read(run, (const char *[]){testdata_path(path, "mysql84/rows.bin")}, 1);
}

static void start(client *self, blc_run *run)
{
    self->run = run;
    (void)blc_run_on_tables(run, ".*", count_row, self);
}

static void expect_misuse(client *self, const char *cause)
{
    assert_int_equal(read_log(self->run), BLC_USAGE);
    assert_int_equal(blc_run_finish(self->run), BLC_USAGE);
    if (!strstr(blc_run_error(self->run), cause))
        fail_msg("'%s' lacks '%s'", blc_run_error(self->run), cause);
    blc_run_free(self->run);
}

static const char *fail_set_up(blc_run *run, int which)
{
    blc_state state;
    switch (which) {
    case 0:
        return blc_run_set(run, "exclude-tabel", "shop.orders"), "exclude-tabel";
    case 1:
        return blc_run_set(run, "operation", "delet"), "delet";
    case 2:
        return blc_run_on_tables(run, "(", count_row, NULL), "(";
    case 3:
        return blc_run_on_table(run, "shop", NULL, count_row, NULL), "NULL";
    case 4:
        return blc_run_state(run, &state), "keeps state";
    case 5:
        return blc_run_push(run, NULL, 1), "NULL";
    default:
        return NULL;
    }
}

static void a_failed_call_sticks_through_later_good_ones(void **state)
{
    (void)state;
    for (int which = 0;; which++) {
        client self = {0};
        start(&self, blc_run_new());
        const char *cause = fail_set_up(self.run, which);
        if (!cause) {
            blc_run_free(self.run);
            return;
        }
        assert_int_equal(blc_run_set(self.run, "quiet", NULL), BLC_OK);
        expect_misuse(&self, cause);
        assert_int_equal(self.rows, 0);
    }
}

static blc_status ask_for_no_column(void *context, blc_change *change)
{
    blc_value value;
    (void)context;
    assert_int_equal(blc_change_after(change, blc_change_find_column(change, "typo"), &value), BLC_USAGE);
    return BLC_OK;
}

static void a_column_that_the_row_lacks_ends_the_run(void **state)
{
    client self = {.run = blc_run_new()};
    (void)state;
    assert_int_equal(blc_run_on_tables(self.run, ".*", ask_for_no_column, NULL), BLC_OK);
    expect_misuse(&self, "no such column");
}

static void set_option(blc_run *run)
{
    assert_int_equal(blc_run_set(run, "table", "shop.orders"), BLC_USAGE);
}

static void keep_state(blc_run *run)
{
    blc_run_keep_state(run, (blc_state_store){0}, 0);
}

static void ask_for_commits(blc_run *run)
{
    blc_run_on_commit(run, count_row, NULL);
}

static void ask_for_output(blc_run *run)
{
    blc_run_write_to(run, add_to_blob, NULL);
}

static void a_late_call_ends_the_run_at_once(void **state)
{
    void (*const calls[])(blc_run *) = {set_option, keep_state, ask_for_commits, ask_for_output};
    (void)state;
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        client between = {0}, inside = {.in_callback = calls[i]};
        start(&between, blc_run_new());
        assert_int_equal(blc_run_flush(between.run), BLC_OK);
        calls[i](between.run);
        expect_misuse(&between, "after it has started");
        assert_int_equal(between.rows, 0);
        start(&inside, blc_run_new());
        expect_misuse(&inside, "after it has started");
        assert_int_equal(inside.rows, 1);
    }
}

static void finish(blc_run *run)
{
    assert_int_equal(blc_run_finish(run), BLC_USAGE);
}

static void a_callback_cannot_drive_its_run(void **state)
{
    client self = {.in_callback = finish};
    (void)state;
    start(&self, blc_run_new());
    expect_misuse(&self, "drives the run");
    assert_int_equal(self.rows, 1);
}

static void a_program_with_larger_structs_is_refused(void **state)
{
    client self = {0};
    (void)state;
    start(&self, blc_run_new_sized(sizeof(blc_value), sizeof(blc_state) + sizeof(void *)));
    expect_misuse(&self, "a later libbinlogconv");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_call_sticks_through_later_good_ones),
        cmocka_unit_test(a_column_that_the_row_lacks_ends_the_run),
        cmocka_unit_test(a_late_call_ends_the_run_at_once),
        cmocka_unit_test(a_callback_cannot_drive_its_run),
        cmocka_unit_test(a_program_with_larger_structs_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
