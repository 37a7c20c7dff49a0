/* The text front end yields the same events however its input is split. */
#include "seeded.h"

#include <inttypes.h>
#include <stdio.h>

#include "text/reader.h"

static const char awkward[] =
    "\xef\xbb\xbf$ mysqlbinlog bin.000001\nDELIMITER /*!*/;\n"
    "# at 4\n#240212 14:30:00 server id 1  end_log_pos 400 \tQuery\tthread_id=7\texec_time=0\terror_code=0\n"
    "use `a/*!*/;\nb`/*!*/;\nSET TIMESTAMP=1707748200.5/*!*/;\n# at 5\nINSERT INTO t VALUES ('\n/*!*/;\n# at "
    "400\n')"
    " -- it's /*!*/;\n/*\n/*!*/;\n/*!*/;\n"
    "# at 400\n#240212 14:30:00 server id 1  end_log_pos 500 "
    "\tQuery\tthread_id=7\texec_time=0\terror_code=0\r\n"
    "SET TIMESTAMP=1707748200/*!*/;\r\nBEGIN/*!*/;\r\n"
    "# at 500\n#240212 14:30:00 server id 1  end_log_pos 540 \tTable_map: `d`.`a1\nb` mapped to number 9\n"
    "# at 540\n#240212 14:30:00 server id 1  end_log_pos 580 \tWrite_rows: table id 9 flags: STMT_END_F\n"
    "### INSERT INTO `d`.`a1\nb`\n### SET\n###   @1=1\n"
    "# at 580\n#240212 14:30:00 server id 1  end_log_pos 607 \tXid = 1\nCOMMIT/*!*/;";

static blc_status record(void *context, blc_event *event)
{
    blc_buffer *out = context;
    blc_buffer_printf(out, "\n<%u %u %" PRIu32 " %" PRIu64 " %" PRIu64 " %" PRIu64 ">", event->kind,
                      event->flags, event->time.seconds, event->position, event->end_position, event->line);
    if (event->kind == BLC_EVENT_STATEMENT)
        blc_buffer_add_text(out, event->session->settings.database);
    if (event->kind == BLC_EVENT_ROWS)
        blc_buffer_add_text(out, event->table->name);
    blc_buffer_add(out, event->context);
    if (event->kind != BLC_EVENT_GTID)
        blc_buffer_add(out, event->data);
    return BLC_OK;
}

static blc_status know_nothing(void *context, const blc_event *at, blc_bytes database, blc_bytes name,
                               blc_table **table)
{
    (void)context, (void)at, (void)database, (void)name;
    *table = NULL;
    return BLC_OK;
}

/* Each feed gets an allocation of its exact size, so that a sanitizer sees a read past it or after it. */
static blc_buffer read_in_steps(blc_bytes text, size_t step)
{
    blc_buffer out = {0};
    blc_report report = {.allowed = BLC_ALLOW_LOSSY};
    blc_front *front =
        blc_text_reader_new((blc_event_sink){record, &out, NULL},
                            (blc_definitions){know_nothing, NULL, &(const uint64_t){0}}, &report);
    assert_non_null(front);
    assert_int_equal(front->calls->open(front, "text", NULL), BLC_OK);
    for (size_t start = 0, end = 0; end < text.size;) {
        size_t used = 0, wanted = 0;
        end += step < text.size - end ? step : text.size - end;
        uint8_t *copy = malloc(end - start);
        assert_non_null(copy);
        memcpy(copy, text.data + start, end - start);
        if (front->calls->feed(front, (blc_bytes){copy, end - start}, end == text.size, &used, &wanted) !=
            BLC_OK)
            fail_msg("%s", report.message);
        start += used;
        free(copy);
    }
    assert_int_equal(front->calls->close(front), BLC_OK);
    front->calls->free(front);
    return out;
}

static void assert_splits_agree(blc_bytes text, blc_bytes part_of_result)
{
    blc_buffer whole = read_in_steps(text, SIZE_MAX);
    assert_true(blc_bytes_contain(blc_buffer_bytes(&whole), part_of_result));
    for (size_t step = 1; step < text.size; step += 1 + step / 8) {
        blc_buffer split = read_in_steps(text, step);
        assert_same_bytes(blc_buffer_bytes(&split), blc_buffer_bytes(&whole));
        blc_buffer_free(&split);
    }
    blc_buffer_free(&whole);
}

static void awkward_text_in_any_split(void **state)
{
    (void)state;
    assert_splits_agree(BLC_LITERAL(awkward),
                        BLC_LITERAL("a/*!*/;\nb# at 5\nINSERT INTO t VALUES ('\n/*!*/;\n# at 400\n')"
                                    " -- it's /*!*/;\n/*\n/*!*/;\n<"));
    assert_splits_agree(BLC_LITERAL(awkward), BLC_LITERAL(" 540 580 24>a1\nb"));
}

static void utf16_in_any_split(void **state)
{
    (void)state;
    blc_buffer text = {0};
    BLC_ADD(&text, "\xff\xfe\x3d\xd8\x00\xde"); /* the mark, and a pair of surrogates */
    for (const char *at = strchr(awkward, '$'); *at; at++)
        blc_buffer_add_le(&text, (uint8_t)*at, 2);
    assert_splits_agree(blc_buffer_bytes(&text), BLC_LITERAL(" 540 580 24>a1\nb"));
    blc_buffer_free(&text);
}

static void real_text_in_any_split(void **state)
{
    (void)state;
    static const char *const flavors[] = {"mysql57", "mysql84", "mariadb"};
    static const char *const names[] = {"statements.txt", "rows.txt", "rows.v.txt"};
    static uint8_t text[1 << 16];
    const char *source = getenv("abs_top_srcdir");
    for (size_t i = 0; i < BLC_COUNT(flavors) * BLC_COUNT(names); i++) {
        blc_buffer path = {0};
        blc_buffer_printf(&path, "%s/testdata/%s/%s", source ? source : ".", flavors[i / BLC_COUNT(names)],
                          names[i % BLC_COUNT(names)]);
        FILE *file = fopen(blc_buffer_text(&path), "rb");
        assert_non_null(file);
        size_t size = fread(text, 1, sizeof text, file);
        assert_true(feof(file));
        assert_int_equal(fclose(file), 0);
        assert_splits_agree((blc_bytes){text, size}, BLC_LITERAL("Ring twice;"));
        blc_buffer_free(&path);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(awkward_text_in_any_split),
        cmocka_unit_test(utf16_in_any_split),
        cmocka_unit_test(real_text_in_any_split),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
