/* The readers of input bytes: the block scanner, the cursor and the checksum. */
#include "seeded.h"

#include <isa-l/crc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/crc32.h"
#include "base/cursor.h"
#include "base/scan.h"
#include "base/utf8.h"

#define IS_QUOTE(c) ((c) == '\'')
#define IS_SAMPLE(c) ((c) == 0 || (c) == '\'' || (c) >= 0x7f)

static void a_constant_set_holds_its_bytes(void **state)
{
    (void)state;
    static const blc_byte_set set = BLC_BYTE_SET(IS_SAMPLE);
    for (unsigned c = 0; c < 256; c++)
        assert_int_equal(blc_byte_set_has(&set, (uint8_t)c), IS_SAMPLE(c));
}

/* Makes *state the start of a page that cannot be read, after one that can. */
static int map_edge(void **state)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    uint8_t *memory = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return -1;
    *state = memory + page;
    return mprotect(*state, page, PROT_NONE);
}

static void the_scan_equals_its_twin(void **state)
{
    enum { LONGEST = 200 };
    uint8_t *edge = *state;
    uint64_t seed = 1;
    for (unsigned round = 0; round < 20000; round++) {
        blc_byte_set set = {.high = round % 8 == 0};
        for (size_t members = random_below(&seed, 6); members > 0; members--)
            set.rows[random_below(&seed, 16)] |= (uint8_t)(1 << random_below(&seed, 8));
        size_t size = random_below(&seed, LONGEST), after = random_below(&seed, 40);
        uint8_t *start = edge - after - size;
        fill_randomly(&seed, start, size + after);
        blc_bytes text = {start, size};
        char copy[LONGEST + BLC_SCAN_BLOCK];
        size_t expected = blc_scan_portable(text, &set);
        assert_int_equal(blc_scan(text, &set), expected);
        assert_int_equal(blc_scan_copy(copy, text, &set), expected);
        assert_memory_equal(copy, start, expected);

        blc_marks marks = blc_scan_marks(text, &set), twin = blc_scan_marks_portable(text, &set);
        assert_int_equal(marks.bits, twin.bits);
        assert_true(twin.bits == 0 || marks.start == twin.start);
        assert_int_equal(twin.bits ? (size_t)(twin.start - start + __builtin_ctzll(twin.bits)) : size,
                         expected);
    }
}

static void the_list_of_breaks_equals_its_twin(void **state)
{
    (void)state;
    static uint8_t text[BLC_BREAKS_REACH + 200];
    static uint16_t breaks[BLC_BREAKS_ROOM], twin[BLC_BREAKS_ROOM];
    uint64_t seed = 3;
    for (unsigned round = 0; round < 1000; round++) {
        size_t size = round % 4 ? random_below(&seed, sizeof text) : sizeof text, spacing = 1 + round % 90,
               feeds = 0;
        for (size_t i = 0; i < sizeof text; i++) {
            text[i] = random_below(&seed, spacing) == 0 ? '\n' : (uint8_t)next_random(&seed);
            feeds += text[i] == '\n' && i < size && i < BLC_BREAKS_REACH;
        }
        assert_int_equal(blc_scan_breaks((blc_bytes){text, size}, breaks), feeds);
        assert_int_equal(blc_scan_breaks_portable((blc_bytes){text, size}, twin), feeds);
        assert_memory_equal(breaks, twin, feeds * sizeof *breaks);
        memset(breaks, 0, sizeof breaks);
        assert_int_equal(blc_scan_breaks_narrow((blc_bytes){text, size}, breaks), feeds);
        assert_memory_equal(breaks, twin, feeds * sizeof *breaks);
    }
}

/* Well-formed text of every width, with a byte or two changed to one at the edge of some range. */
static void the_utf8_copy_equals_its_twin(void **state)
{
    enum { LONGEST = 100 };
    uint8_t *edge = *state;
    static const uint32_t codes[] = {'a', ' ', 0xa0, 0x7ff, 0x800, 0xd7ff, 0xe000, 0xffff, 0x10000, 0x10ffff};
    static const uint8_t edges[] = {'\'', 'a',  0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc1,
                                    0xc2, 0xdf, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5, 0xff};
    static const blc_byte_set stops = BLC_BYTE_SET(IS_QUOTE);
    uint64_t seed = 5;
    for (unsigned round = 0; round < 200000; round++) {
        char text[LONGEST + 4], copy[LONGEST + BLC_SCAN_BLOCK], twin[sizeof copy], *end = text;
        while (end < text + LONGEST)
            end = blc_put_code_point(end, codes[random_below(&seed, 1 + round % BLC_COUNT(codes))]);
        for (unsigned changes = round % 3; changes > 0; changes--)
            text[random_below(&seed, LONGEST)] = (char)edges[random_below(&seed, sizeof edges)];
        size_t size = random_below(&seed, LONGEST), room = size + random_below(&seed, LONGEST - size);
        blc_bytes bytes = {memcpy(edge - room, text, room), size};
        size_t expected = blc_utf8_copy_portable(twin, bytes, &stops);
        assert_true(round % 3 > 0 || bytes.size - expected < 4);
        assert_int_equal(blc_utf8_copy(copy, bytes, &stops), expected);
        assert_memory_equal(copy, text, expected);
    }
}

static void long_text_is_utf8_until_a_byte_of_it_is_lost(void **state)
{
    (void)state;
    static const uint32_t codes[] = {0x85, 0xe9, 0x6570, 0x1f642};
    static char text[3000];
    uint64_t seed = 6;
    for (unsigned round = 0; round < 1000; round++) {
        char *end = text;
        while (end < text + sizeof text - 4)
            end = blc_put_code_point(end, codes[round % 2 + random_below(&seed, 3)]);
        blc_bytes bytes = {(const uint8_t *)text, (size_t)(end - text)};
        assert_true(blc_is_utf8(bytes));
        text[round % 4 < 2 ? 1016 + round / 4 % 16 : random_below(&seed, bytes.size)] = 'a';
        assert_false(blc_is_utf8(bytes));
    }
}

static void words_end_at_any_other_byte(void **state)
{
    (void)state;
    for (size_t size = 0; size < 40; size++)
        for (unsigned stop = 1; stop < 256; stop++) {
            char text[] = "azAZ09_azAZ09_azAZ09_azAZ09_azAZ09_azAZ09_ ";
            text[size] = (char)stop;
            size_t expected = strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
            assert_int_equal(blc_scan_ascii_word(BLC_LITERAL(text)), expected);
            assert_int_equal(blc_scan_ascii_word((blc_bytes){(uint8_t *)text, size}), size);
        }
}

static void every_byte_counts_in_a_load_and_a_comparison(void **state)
{
    (void)state;
    const uint8_t bytes[] = "\x81\x82\x83\x84\x85\x86\x87\x88 and some more";
    for (size_t size = 0; size < sizeof bytes; size++) {
        if (size <= 8)
            assert_int_equal(blc_load_le(bytes, size),
                             size ? UINT64_C(0x8887868584838281) << (64 - 8 * size) >> (64 - 8 * size) : 0);
        for (size_t changed = 0; changed < sizeof bytes; changed++) {
            uint8_t other[sizeof bytes];
            memcpy(other, bytes, sizeof bytes);
            other[changed] ^= 0x40;
            assert_int_equal(blc_bytes_equal((blc_bytes){bytes, size}, (blc_bytes){other, size}),
                             changed >= size);
            assert_false(
                blc_bytes_start_with((blc_bytes){other, sizeof other}, (blc_bytes){bytes, sizeof bytes}));
        }
    }
}

static void a_crc_holds_until_any_bit_changes(void **state)
{
    uint64_t seed = 4;
    for (size_t size = 8; size < 1100; size++) {
        uint8_t *bytes = (uint8_t *)*state - (size + 1);
        fill_randomly(&seed, bytes, size + 1);
        blc_store_le(bytes + size - BLC_CRC32_SIZE, crc32_gzip_refl(0, bytes, size - BLC_CRC32_SIZE),
                     BLC_CRC32_SIZE);
        assert_true(blc_ends_in_crc32((blc_bytes){bytes, size}));
        for (size_t at = 0; at <= size; at++) {
            uint8_t bit = (uint8_t)(1 << random_below(&seed, 8));
            bytes[at] ^= bit;
            assert_int_equal(blc_ends_in_crc32((blc_bytes){bytes, size}), at == size);
            bytes[at] ^= bit;
        }
    }
}

static void numbers_end_at_any_other_byte(void **state)
{
    (void)state;
    for (size_t size = 1; size < 20; size++)
        for (unsigned stop = 0; stop < 256; stop++) {
            char text[] = "98765432109876543210987654";
            text[size] = '\0';
            uint64_t expected = strtoull(text, NULL, 10), number = 0;
            text[size] = (char)(stop >= '0' && stop <= '9' ? ' ' : stop);
            blc_cursor cursor = blc_cursor_over(BLC_LITERAL(text));
            assert_true(blc_cursor_number(&cursor, &number));
            assert_int_equal(number, expected);
            assert_ptr_equal(cursor.next, text + size);
        }
}

static void an_overrun_gives_zero_and_stays(void **state)
{
    (void)state;
    blc_cursor cursor = blc_cursor_over(BLC_LITERAL("\1\2\3\4\5\6"));
    assert_int_equal(blc_cursor_u16(&cursor), 0x0201);
    assert_int_equal(blc_cursor_be(&cursor, 3), 0x030405);
    assert_false(cursor.overrun);
    assert_int_equal(blc_cursor_u16(&cursor), 0);
    assert_int_equal(blc_cursor_u8(&cursor), 0);
    assert_int_equal(blc_cursor_take(&cursor, UINT64_MAX).size, 0);
    assert_int_equal(blc_cursor_peek(&cursor), -1);
    assert_true(cursor.overrun);
}

static void packed_integers_read_back_unless_cut(void **state)
{
    (void)state;
    uint64_t seed = 2;
    blc_buffer out = {0};
    for (unsigned i = 0; i < 5000; i++) {
        uint64_t value = i < 300 ? i : next_random(&seed) >> i % 64;
        out.size = 0;
        blc_buffer_add_packed(&out, value);
        blc_cursor whole = blc_cursor_over(blc_buffer_bytes(&out)), cut = whole;
        cut.left--;
        assert_int_equal(blc_cursor_packed(&whole), value);
        assert_true(whole.left == 0 && !whole.overrun);
        assert_int_equal(blc_cursor_packed(&cut), 0);
        assert_true(cut.overrun);
    }
    blc_buffer_free(&out);
    blc_cursor null = blc_cursor_over(BLC_LITERAL("\xfb........"));
    assert_int_equal(blc_cursor_packed(&null), 0);
    assert_true(null.overrun);
}

static void text_is_read_within_its_bounds(void **state)
{
    (void)state;
    uint64_t number;
    blc_cursor cursor = blc_cursor_over(BLC_LITERAL("at \t18446744073709551615,18446744073709551616,x"));
    assert_false(BLC_ACCEPT(&cursor, "ax"));
    assert_true(BLC_ACCEPT(&cursor, "at"));
    assert_false(blc_cursor_number(&cursor, &number));
    blc_cursor_skip_blanks(&cursor);
    assert_true(blc_cursor_number(&cursor, &number));
    assert_int_equal(number, UINT64_MAX);
    assert_true(BLC_ACCEPT(&cursor, ","));
    assert_false(blc_cursor_number(&cursor, &number));
    assert_same_bytes(blc_cursor_until(&cursor, ','), BLC_LITERAL("18446744073709551616"));
    assert_same_bytes(blc_cursor_until(&cursor, ','), BLC_LITERAL("x"));
    assert_false(cursor.overrun);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_constant_set_holds_its_bytes),
        cmocka_unit_test(the_scan_equals_its_twin),
        cmocka_unit_test(the_list_of_breaks_equals_its_twin),
        cmocka_unit_test(the_utf8_copy_equals_its_twin),
        cmocka_unit_test(long_text_is_utf8_until_a_byte_of_it_is_lost),
        cmocka_unit_test(words_end_at_any_other_byte),
        cmocka_unit_test(every_byte_counts_in_a_load_and_a_comparison),
        cmocka_unit_test(a_crc_holds_until_any_bit_changes),
        cmocka_unit_test(numbers_end_at_any_other_byte),
        cmocka_unit_test(an_overrun_gives_zero_and_stays),
        cmocka_unit_test(packed_integers_read_back_unless_cut),
        cmocka_unit_test(text_is_read_within_its_bounds),
    };
    return cmocka_run_group_tests(tests, map_edge, NULL);
}
