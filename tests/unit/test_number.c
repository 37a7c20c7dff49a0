/* Numbers and dates, against the C library. */
#include "seeded.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "base/calendar.h"
#include "base/number.h"

static void check_integer(uint64_t value)
{
    char text[BLC_NUMBER_SIZE], expected[BLC_NUMBER_SIZE];
    (void)snprintf(expected, sizeof expected, "%" PRIu64, value);
    assert_put(text, blc_put_unsigned(text, value), expected);
    (void)snprintf(expected, sizeof expected, "%" PRId64, (int64_t)value);
    assert_put(text, blc_put_signed(text, (int64_t)value), expected);
    for (uint32_t digits = 1, limit = 10; digits <= 9; digits++, limit *= 10) {
        (void)snprintf(expected, sizeof expected, "%0*u", (int)digits, (unsigned)(value % limit));
        assert_put(text, blc_put_padded(text, (uint32_t)(value % limit), digits), expected);
    }
}

static void integers_match_printf(void **state)
{
    (void)state;
    uint64_t seed = 1, power = 1;
    for (int i = 0; i < 20; i++, power *= 10) {
        check_integer(power - 1);
        check_integer(power);
        check_integer(-power);
    }
    check_integer(UINT64_C(1) << 63);
    for (unsigned i = 0; i < 20000; i++)
        check_integer(next_random(&seed) >> i % 64);
}

static void floats_have_the_documented_form(void **state)
{
    (void)state;
    static const struct {
        double value;
        const char *plain, *sql;
    } cases[] = {
        {0.0, "0", "0e0"},
        {-0.0, "-0", "-0e0"},
        {0.1, "0.1", "0.1e0"},
        {25, "25", "25e0"},
        {-12.375, "-12.375", "-12.375e0"},
        {1e20, "100000000000000000000", "100000000000000000000e0"},
        {1e21, "1e21", "1e21"},
        {1e23, "1e23", "1e23"},
        {1e-6, "0.000001", "0.000001e0"},
        {1.5e-7, "1.5e-7", "1.5e-7"},
        {5e-324, "5e-324", "5e-324"},
        {-DBL_MAX, "-1.7976931348623157e308", "-1.7976931348623157e308"},
    };
    char text[BLC_NUMBER_SIZE];
    for (size_t i = 0; i < BLC_COUNT(cases); i++) {
        assert_put(text, blc_put_double(text, cases[i].value), cases[i].plain);
        assert_put(text, blc_put_sql_double(text, cases[i].value), cases[i].sql);
    }
    assert_put(text, blc_put_float(text, 0.1F), "0.1");
    assert_put(text, blc_put_float(text, FLT_MAX), "3.4028235e38");
}

static int significant_digits(const char *text)
{
    int seen = 0, count = 0;
    for (text += strspn(text, "-0."); *text && *text != 'e'; text++) {
        seen += *text != '.';
        if (*text > '0')
            count = seen;
    }
    return count;
}

static bool reads_as(const char *text, double value, bool single)
{
    double read = single ? (double)strtof(text, NULL) : strtod(text, NULL);
    return read == value && !signbit(read) == !signbit(value);
}

/* It reads back, one digit fewer would not, and of all that are as short it is the nearest. */
static void check_shortest(double value, bool single)
{
    char text[BLC_NUMBER_SIZE], other[400];
    if (!isfinite(value) || fpclassify(value) == FP_ZERO)
        return;
    *(single ? blc_put_float(text, (float)value) : blc_put_double(text, value)) = '\0';
    if (!reads_as(text, value, single))
        fail_msg("%s is not %a", text, value);
    int digits = significant_digits(text);
    if (digits > 1) {
        (void)snprintf(other, sizeof other, "%.*e", digits - 2, value);
        assert_false(reads_as(other, value, single));
    }
    (void)snprintf(other, sizeof other, "%.*e", digits - 1, value);
    if (reads_as(other, value, single))
        assert_true(fabsl(strtold(other, NULL) - strtold(text, NULL)) <= 0);
}

static void floats_are_shortest_at_every_exponent(void **state)
{
    (void)state;
    for (int exponent = -1074; exponent <= 1023; exponent++) {
        double value = ldexp(1, exponent);
        float single = ldexpf(1, exponent);
        check_shortest(value, false);
        check_shortest(nextafter(value, 0), false);
        check_shortest(nextafter(value, DBL_MAX), false);
        check_shortest((double)single, true);
        check_shortest((double)nextafterf(single, 0), true);
        check_shortest((double)nextafterf(single, FLT_MAX), true);
    }
}

static void random_floats_are_shortest(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (unsigned i = 0; i < 20000; i++) {
        uint64_t bits = next_random(&seed);
        double value;
        float single;
        memcpy(&value, &bits, sizeof value);
        memcpy(&single, &bits, sizeof single);
        check_shortest(value, false);
        check_shortest((double)single, true);
        check_shortest((double)single, false);
        check_shortest((double)(bits >> i % 64) / pow(10, i % 9), false);
        check_shortest((double)(bits >> i % 64) * pow(10, i % 21), false);
    }
}

static void every_day_matches_gmtime(void **state)
{
    (void)state;
    uint64_t seed = 3;
    for (uint64_t day = 0; day + 86400 <= UINT32_MAX; day += 86400) {
        uint32_t seconds = (uint32_t)(day + random_below(&seed, 86400));
        time_t moment = (time_t)seconds;
        struct tm parts;
        char text[BLC_NUMBER_SIZE], expected[BLC_NUMBER_SIZE];
        assert_int_equal(strftime(expected, sizeof expected, "%FT%TZ", gmtime_r(&moment, &parts)),
                         BLC_ISO_TIME_SIZE);
        assert_put(text, blc_put_iso_time(text, seconds), expected);
        assert_int_equal(blc_civil_to_epoch(blc_civil_from_epoch(seconds)), seconds);
    }
    assert_int_equal(blc_civil_to_epoch((blc_civil){0, 1, 1, 0, 0, 0}), -62167219200);
    assert_int_equal(blc_civil_to_epoch((blc_civil){9999, 12, 31, 23, 59, 59}), 253402300799);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_match_printf),
        cmocka_unit_test(floats_have_the_documented_form),
        cmocka_unit_test(floats_are_shortest_at_every_exponent),
        cmocka_unit_test(random_floats_are_shortest),
        cmocka_unit_test(every_day_matches_gmtime),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
