#include "event/place.h"

#include "base/cursor.h"
#include "base/utf8.h"
#include "event/log_name.h"

/* Without "logs/" or "old.tar:". */
static blc_bytes last_component(blc_bytes path)
{
    size_t start = path.size;
    while (start > 0 && path.data[start - 1] != '/' && path.data[start - 1] != ':')
        start--;
    return (blc_bytes){path.data + start, path.size - start};
}

bool blc_log_place_parse(blc_log_place *place, blc_bytes text)
{
    const uint8_t *colon = text.size > 0 ? memrchr(text.data, ':', text.size) : NULL;
    *place = (blc_log_place){0};
    if (colon) {
        blc_bytes name = last_component(blc_bytes_between(text.data, colon));
        if (name.size == 0 || name.size >= sizeof place->log)
            return false;
        blc_put_bytes(place->log, name);
        text = blc_bytes_between(colon + 1, text.data + text.size);
    }
    blc_cursor digits = blc_cursor_over(text);
    return blc_cursor_number(&digits, &place->position) && digits.left == 0;
}

bool blc_log_place_is_in(const blc_log_place *place, const char *name)
{
    return name && blc_bytes_equal(last_component(blc_bytes_of(name)), blc_bytes_of(place->log));
}

bool blc_log_place_follows(const blc_log_place *place, const char *name, uint64_t position)
{
    if (blc_log_place_is_in(place, name))
        return place->position > position;
    return name && blc_log_names_are_alike(name, place->log) && blc_log_names_compare(name, place->log) < 0;
}

char *blc_put_log_place(char *to, const char *log, uint64_t position)
{
    if (log && log[0])
        to = BLC_PUT(to + blc_utf8_mask(to, BLC_NAME_SIZE, blc_bytes_of(log)), ":");
    return blc_put_unsigned(to, position);
}

blc_log_place_text blc_spell_log_place(const char *log, uint64_t position)
{
    blc_log_place_text spelt;
    *blc_put_log_place(spelt.text, log, position) = '\0';
    return spelt;
}
