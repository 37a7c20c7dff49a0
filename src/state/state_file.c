#include "state/state_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/file.h"

enum { FORMAT_VERSION = 2 };

/* The rest of the next line, which must start with these two, as a string in the file's contents. */
static const char *read_field(blc_state_file *file, blc_cursor *cursor, const char *prefix, const char *name)
{
    if (!blc_cursor_accept(cursor, blc_bytes_of(prefix)) || !blc_cursor_accept(cursor, blc_bytes_of(name)))
        blc_cursor_skip(cursor, UINT64_MAX);
    blc_bytes value = blc_cursor_until(cursor, '\n');
    char *text = file->contents.data + ((const char *)value.data - file->contents.data);
    text[value.size] = '\0';
    return text;
}

static uint64_t read_number(blc_state_file *file, blc_cursor *cursor, const char *prefix, const char *name)
{
    uint64_t number = 0;
    blc_cursor digits = blc_cursor_over(blc_bytes_of(read_field(file, cursor, prefix, name)));
    if (!blc_cursor_number(&digits, &number) || digits.left > 0)
        blc_cursor_skip(cursor, UINT64_MAX);
    return number;
}

static blc_point read_point(blc_state_file *file, blc_cursor *cursor, const char *prefix)
{
    blc_point point;
    point.log_name = read_field(file, cursor, prefix, "-log ");
    point.position = read_number(file, cursor, prefix, "-position ");
    point.gtids = read_field(file, cursor, prefix, "-gtids ");
    return point;
}

static blc_status load(void *context, blc_state *loaded)
{
    blc_state_file *file = context;
    blc_state state = {0};
    blc_place place = {.path = file->path};
    if (access(file->path, F_OK) != 0 && errno == ENOENT)
        return BLC_OK;
    file->contents.size = 0;
    BLC_TRY(blc_read_file(file->path, &file->contents, file->report));

    blc_cursor cursor = blc_cursor_over(blc_buffer_bytes(&file->contents));
    uint64_t version = read_number(file, &cursor, "binlogconv state", " ");
    if (version > FORMAT_VERSION)
        return blc_fail_at(file->report, BLC_UNSUPPORTED, place,
                           "the state file has format %" PRIu64 ", which needs a later binlogconv", version);
    state.delivered = read_point(file, &cursor, "delivered");
    state.resume = read_point(file, &cursor, "resume");
    if (version >= 2)
        state.log_id = read_number(file, &cursor, "log-id", " ");
    uint64_t schema_size = read_number(file, &cursor, "schema", " ");
    state.schema = (const char *)cursor.next;
    if (cursor.overrun || schema_size != cursor.left)
        return blc_fail_at(file->report, BLC_CORRUPT, place, "this is no state file, or it is damaged");
    memcpy(loaded, &state, file->state_size);
    return BLC_OK;
}

static void add_point(blc_buffer *out, const char *prefix, blc_point point)
{
    blc_buffer_printf(out, "%s-log ", prefix);
    blc_buffer_add_masked(out, blc_bytes_of(point.log_name));
    blc_buffer_printf(out, "\n%s-position %" PRIu64 "\n%s-gtids %s\n", prefix, point.position, prefix,
                      point.gtids);
}

static blc_status save(void *context, const blc_state *given)
{
    blc_state_file *file = context;
    blc_state state = {0};
    memcpy(&state, given, file->state_size);
    blc_buffer text = {0};
    blc_buffer_printf(&text, "binlogconv state %d\n", FORMAT_VERSION);
    add_point(&text, "delivered", state.delivered);
    add_point(&text, "resume", state.resume);
    blc_buffer_printf(&text, "log-id %" PRIu64 "\nschema %zu\n", state.log_id, strlen(state.schema));
    blc_buffer_add_text(&text, state.schema);
    blc_status status = blc_buffer_status(&text, file->report);
    if (status == BLC_OK)
        status = blc_write_file(file->path, blc_buffer_bytes(&text), S_IRUSR | S_IWUSR, file->report);
    blc_buffer_free(&text);
    return status;
}

blc_state_store blc_state_file_store(blc_state_file *file)
{
    return (blc_state_store){load, save, file};
}

void blc_state_file_free(blc_state_file *file)
{
    free(file->path);
    blc_buffer_free(&file->contents);
}
