#include "event/log_name.h"

#include "base/cursor.h"

static const char decimal_digits[] = "0123456789";

/* Without `by_value`, any number equals any other. */
static int compare_names(const char *a, const char *b, bool by_value)
{
    for (;; a++, b++) {
        if (*a >= '0' && *a <= '9' && *b >= '0' && *b <= '9') {
            a += strspn(a, "0");
            b += strspn(b, "0");
            size_t a_size = strspn(a, decimal_digits), b_size = strspn(b, decimal_digits);
            int order = a_size == b_size ? memcmp(a, b, a_size) : a_size < b_size ? -1 : 1;
            if (by_value && order != 0)
                return order;
            a += a_size;
            b += b_size;
        }
        if (*a != *b || *a == '\0')
            return (unsigned char)*a - (unsigned char)*b;
    }
}

int blc_log_names_compare(const char *a, const char *b)
{
    return compare_names(a, b, true);
}

bool blc_log_names_are_alike(const char *a, const char *b)
{
    return strpbrk(a, decimal_digits) && compare_names(a, b, false) == 0;
}

blc_log_name blc_log_name_parse(blc_bytes text)
{
    enum { FEWEST_DIGITS = 6 };
    blc_log_name name = {0};
    const uint8_t *dot = text.size > 0 ? memrchr(text.data, '.', text.size) : NULL;
    if (!dot || dot - text.data >= BLC_NAME_SIZE)
        return name;
    blc_cursor digits = blc_cursor_over(blc_bytes_between(dot + 1, text.data + text.size));
    uint64_t number;
    if (digits.left >= FEWEST_DIGITS && blc_cursor_number(&digits, &number) && digits.left == 0) {
        blc_put_bytes(name.stem, blc_bytes_between(text.data, dot));
        name.number = number;
    }
    return name;
}

blc_log_name blc_log_name_of_file(const blc_log *log)
{
    return blc_log_name_parse(blc_bytes_of(log->name && strstr(log->path, log->name) ? log->name : ""));
}
