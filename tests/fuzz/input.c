/* The input layer: compressed files and archives. */
#include "input/input.h"

#include <unistd.h>

#include "targets.h"

/* A few bytes can unpack to any number. */
enum { ENOUGH = 4 << 20 };

typedef struct tally {
    bool open;
    size_t size;
} tally;

static blc_status on_open(void *context, const blc_source *source)
{
    tally *seen = context;
    REQUIRE(!seen->open && source->path);
    /* --output-dir makes a file's name from it. */
    REQUIRE(!source->name || !strchr(source->name, '/'));
    seen->open = true;
    return BLC_OK;
}

static blc_status on_chunk(void *context, const blc_chunk *chunk)
{
    blc_bytes block = chunk->bytes;
    tally *seen = context;
    REQUIRE(seen->open && block.size > 0);
    /* Touches both ends, for the sanitizer. */
    (void)*(const volatile uint8_t *)block.data;
    (void)*(const volatile uint8_t *)(block.data + block.size - 1);
    seen->size += block.size;
    return seen->size < ENOUGH ? BLC_OK : BLC_STOPPED;
}

static blc_status on_stall(void *context)
{
    (void)context;
    return BLC_OK;
}

static blc_status on_close(void *context)
{
    tally *seen = context;
    REQUIRE(seen->open);
    seen->open = false;
    return BLC_OK;
}

void fuzz_input(blc_bytes input)
{
    tally seen = {0};
    blc_report report = {0};
    blc_input_sink sink = {
        .open = on_open, .take = on_chunk, .stall = on_stall, .close = on_close, .context = &seen};
    int fd = memory_file(input);
    blc_status status = blc_input_read_fd(fd, "fuzz", (blc_input_options){.jobs = 1}, &sink, &report);
    close(fd);
    if (status == BLC_OK)
        REQUIRE(!seen.open);
    else if (status != BLC_STOPPED)
        REQUIRE(report.message[0] && is_printable(blc_bytes_of(report.message)));
}
