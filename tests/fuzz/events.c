/* The event decoder, and all that follows it. The input is a byte that chooses options, then a log. */
#include <isa-l/crc.h>

#include "binary/format.h"
#include "targets.h"

enum { MAGIC_SIZE = 4, LEAVE_DAMAGED = 0xc0 };

/* Hardly any change would get past the checksums and positions, so they are made right again. */
static void mend(uint8_t *log, size_t size)
{
    bool checksums = false;
    for (size_t at = MAGIC_SIZE; at + BLC_HEADER_SIZE <= size;) {
        uint8_t *event = log + at;
        size_t event_size = blc_header_size(event);
        if (event_size < BLC_HEADER_SIZE || event_size > size - at)
            return;
        at += event_size;
        if (blc_header_end_position(event) != 0)
            blc_store_le(event + BLC_HEADER_END_POSITION, at, 4);
        size_t covered = event_size - BLC_CHECKSUM_SIZE;
        if (event[BLC_HEADER_TYPE] == BLC_RAW_DESCRIPTION)
            checksums = event[covered - 1] == 1;
        if (checksums && covered >= BLC_HEADER_SIZE)
            blc_store_le(event + covered, crc32_gzip_refl(0, event, covered), BLC_CHECKSUM_SIZE);
    }
}

void fuzz_events(blc_bytes input)
{
    if (input.size <= MAGIC_SIZE)
        return;
    size_t size = input.size - 1;
    uint8_t *log = malloc(size);
    REQUIRE(log);
    memcpy(log, input.data + 1, size);
    memcpy(log + 1, (const uint8_t[]){'b', 'i', 'n'}, 3);
    log[0] = 0xfe;
    if ((input.data[0] & LEAVE_DAMAGED) != LEAVE_DAMAGED)
        mend(log, size);
    convert_and_check((blc_bytes){log, size}, input.data[0]);
    free(log);
}
