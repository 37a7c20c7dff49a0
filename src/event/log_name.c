#include "event/log_name.h"

#include "base/cursor.h"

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
