/* The public API, as a client uses it, on logs that real servers wrote. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/file.h"

static const char *const flavors[] = {"mysql57", "mysql84", "mariadb"};

static const char *data_path(const char *flavor, const char *name)
{
    static char path[4096];
    const char *top = getenv("abs_top_srcdir");
    (void)snprintf(path, sizeof path, "%s/testdata/%s/%s", top ? top : ".", flavor, name);
    return path;
}

static void assert_text(blc_change *change, const char *column, blc_value_kind kind, blc_bytes expected)
{
    blc_value value;
    assert_int_equal(blc_change_after(change, blc_change_find_column(change, column), &value), BLC_OK);
    assert_int_equal(value.kind, kind);
    assert_int_equal(value.size, expected.size);
    assert_memory_equal(value.text, expected.data, expected.size);
}

/* The values are those of the INSERT in testdata/remake. */
static blc_status check_sample(void *context, blc_change *change)
{
    blc_value value;
    assert_int_equal(blc_change_operation(change), BLC_OP_INSERT);
    assert_string_equal(blc_change_database(change), "shop");
    assert_int_equal(blc_change_provenance(change)->time, 1707748380);
    assert_string_equal(blc_change_column_type(change, blc_change_find_column(change, "OPENS")), "time(3)");
    assert_int_equal(blc_change_after(change, 0, &value), BLC_OK);
    assert_true(value.kind == BLC_VALUE_UNSIGNED && value.natural == 255);
    assert_int_equal(blc_change_after(change, 1, &value), BLC_OK);
    assert_true(value.kind == BLC_VALUE_SIGNED && value.integer == INT64_MIN);
    assert_int_equal(blc_change_after(change, 2, &value), BLC_OK);
    assert_true(value.kind == BLC_VALUE_DOUBLE && value.real == 0.1);
    assert_text(change, "flags", BLC_VALUE_SET, BLC_LITERAL("a,c"));
    assert_text(change, "opens", BLC_VALUE_TIME, BLC_LITERAL("-01:02:03.004"));
    assert_text(change, "seen", BLC_VALUE_TIMESTAMP, BLC_LITERAL("2021-03-04 05:06:07.000008"));
    assert_text(change, "code", BLC_VALUE_BYTES, BLC_LITERAL("a\0\0\0"));
    assert_int_equal(blc_change_before(change, 0, &value), BLC_OK);
    assert_int_equal(value.kind, BLC_VALUE_ABSENT);
    ++*(int *)context;
    return BLC_STOPPED;
}

static void a_callback_gets_typed_values_and_can_stop(void **state)
{
    (void)state;
    for (size_t i = 0; i < BLC_COUNT(flavors); i++) {
        int calls = 0;
        blc_run *run = blc_run_new();
        assert_int_equal(blc_run_set(run, "schema", data_path(flavors[i], "schema.sql")), BLC_OK);
        assert_int_equal(blc_run_on_table(run, "shop", "samples", check_sample, &calls), BLC_OK);
        assert_int_equal(blc_run_read(run, (const char *[]){data_path(flavors[i], "rows.bin")}, 1),
                         BLC_STOPPED);
        assert_int_equal(blc_run_finish(run), BLC_OK);
        assert_int_equal(calls, 1);
        assert_int_equal(blc_run_counters(run)->rows, 1);
        blc_run_free(run);
    }
}

static blc_status collect(void *context, const void *bytes, size_t size)
{
    blc_buffer_add(context, (blc_bytes){bytes, size});
    return BLC_OK;
}

static blc_buffer convert_in_pieces(blc_bytes input, size_t piece)
{
    blc_buffer out = {0};
    blc_run *run = blc_run_new();
    blc_run_write_to(run, collect, &out);
    for (size_t at = 0; at < input.size; at += piece) {
        assert_int_equal(
            blc_run_push(run, input.data + at, input.size - at < piece ? input.size - at : piece), BLC_OK);
        if (piece % 2 == 1)
            assert_int_equal(blc_run_flush(run), BLC_OK);
    }
    assert_int_equal(blc_run_finish(run), BLC_OK);
    blc_run_free(run);
    return out;
}

static void any_split_of_pushed_input_gives_the_same_output(void **state)
{
    static const char *const names[] = {"rows.bin", "rows.txt", "statements.bin", "statements.txt"};
    (void)state;
    for (size_t i = 0; i < BLC_COUNT(flavors) * BLC_COUNT(names); i++) {
        blc_buffer input = {0};
        blc_report report = {0};
        assert_int_equal(blc_read_file(data_path(flavors[i / BLC_COUNT(names)], names[i % BLC_COUNT(names)]),
                                       &input, &report),
                         BLC_OK);
        blc_buffer whole = convert_in_pieces(blc_buffer_bytes(&input), input.size);
        assert_true(blc_bytes_end_with(blc_buffer_bytes(&whole), BLC_LITERAL("COMMIT\n;\n")));
        for (size_t piece = 1; piece <= 64; piece++) {
            blc_buffer out = convert_in_pieces(blc_buffer_bytes(&input), piece);
            assert_true(blc_bytes_equal(blc_buffer_bytes(&out), blc_buffer_bytes(&whole)));
            blc_buffer_free(&out);
        }
        blc_buffer_free(&whole);
        blc_buffer_free(&input);
    }
}

typedef struct client {
    blc_buffer seen;
    unsigned commits_left;
} client;

static blc_status note_row(void *context, blc_change *change)
{
    blc_buffer_printf(&((client *)context)->seen, "%c %s.%s;", "iud"[blc_change_operation(change)],
                      blc_change_table(change), blc_change_column_name(change, 0));
    return BLC_OK;
}

static blc_status count_commit(void *context, blc_change *commit)
{
    (void)commit;
    return --((client *)context)->commits_left == 0 ? BLC_STOPPED : BLC_OK;
}

static blc_status follow(client *self, const char *state_path, const char *input)
{
    blc_state_store store;
    blc_run *run = blc_run_new();
    assert_int_equal(blc_run_state_file(run, state_path, &store), BLC_OK);
    blc_run_keep_state(run, store, self->commits_left % 2 ? 0 : 60000);
    assert_int_equal(blc_run_on_tables(run, "shop\\..*", note_row, self), BLC_OK);
    blc_run_on_commit(run, count_commit, self);
    blc_status status = blc_run_read(run, &input, 1), finished = blc_run_finish(run);
    blc_run_free(run);
    return finished == BLC_OK ? status : finished;
}

static void a_client_stopped_at_any_commit_sees_each_row_once(void **state)
{
    char path[] = "state-XXXXXX";
    (void)state;
    assert_int_equal(close(mkstemp(path)), 0);
    for (unsigned seed = 0; seed < 30; seed++) {
        client self = {0};
        unsigned random = seed;
        blc_status status;
        assert_int_equal(unlink(path), 0);
        do {
            self.commits_left = 1 + (unsigned)rand_r(&random) % 4;
            status = follow(&self, path, data_path(flavors[seed % BLC_COUNT(flavors)], "series"));
        } while (status == BLC_STOPPED);
        assert_int_equal(status, BLC_OK);
        assert_string_equal(blc_buffer_text(&self.seen),
                            "i customers.id;i customers.id;i orders.id;i orders.id;u orders.id;"
                            "i samples.tiny;i samples.tiny;u customers.id;d orders.id;d samples.tiny;");
        blc_buffer_free(&self.seen);
    }
    assert_int_equal(unlink(path), 0);
}

/* Copies a state into the working directory, and follows one input from it. */
static blc_status follow_from(client *self, blc_bytes saved, const char *input)
{
    char path[] = "state-XXXXXX";
    blc_report report = {0};
    assert_int_equal(close(mkstemp(path)), 0);
    assert_int_equal(blc_write_file(path, saved, 0600, &report), BLC_OK);
    blc_status status = follow(self, path, data_path("mysql84", input));
    assert_int_equal(unlink(path), 0);
    return status;
}

static void a_state_of_format_1_opens_and_a_bad_one_is_refused(void **state)
{
    client self = {.commits_left = 100};
    blc_buffer saved = {0};
    blc_report report = {0};
    (void)state;
    assert_int_equal(blc_read_file(data_path(".", "state-format-1"), &saved, &report), BLC_OK);
    assert_int_equal(follow_from(&self, blc_buffer_bytes(&saved), "series"), BLC_OK);
    assert_string_equal(
        blc_buffer_text(&self.seen),
        "u orders.id;i samples.tiny;i samples.tiny;u customers.id;d orders.id;d samples.tiny;");
    assert_int_equal(follow_from(&self, blc_buffer_bytes(&saved), "series/bin.000003"), BLC_GAP);
    assert_int_equal(follow_from(&self, (blc_bytes){(const uint8_t *)saved.data, saved.size - 1}, "series"),
                     BLC_CORRUPT);
    assert_int_equal(follow_from(&self, BLC_LITERAL("binlogconv state 3\n"), "series"), BLC_UNSUPPORTED);
    blc_buffer_free(&saved);
    blc_buffer_free(&self.seen);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_callback_gets_typed_values_and_can_stop),
        cmocka_unit_test(any_split_of_pushed_input_gives_the_same_output),
        cmocka_unit_test(a_client_stopped_at_any_commit_sees_each_row_once),
        cmocka_unit_test(a_state_of_format_1_opens_and_a_bad_one_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
