#include "binary/table_map.h"

#include <inttypes.h>

#include "base/cursor.h"
#include "base/limits.h"
#include "base/utf8.h"
#include "binary/format.h"

/* The type codes of the protocol. */
enum {
    TYPE_OLD_DECIMAL = 0,
    TYPE_TINY = 1,
    TYPE_SHORT = 2,
    TYPE_LONG = 3,
    TYPE_FLOAT = 4,
    TYPE_DOUBLE = 5,
    TYPE_OLD_TIMESTAMP = 7,
    TYPE_LONGLONG = 8,
    TYPE_INT24 = 9,
    TYPE_DATE = 10,
    TYPE_OLD_TIME = 11,
    TYPE_OLD_DATETIME = 12,
    TYPE_YEAR = 13,
    TYPE_NEWDATE = 14,
    TYPE_VARCHAR = 15,
    TYPE_BIT = 16,
    TYPE_TIMESTAMP = 17,
    TYPE_DATETIME = 18,
    TYPE_TIME = 19,
    TYPE_ARRAY = 20,
    TYPE_COMPRESSED_BLOB = 140,
    TYPE_COMPRESSED_VARCHAR = 141,
    TYPE_VECTOR = 242,
    TYPE_ARRAY_OF_8_0_17 = 244,
    TYPE_JSON = 245,
    TYPE_DECIMAL = 246,
    TYPE_ENUM = 247,
    TYPE_SET = 248,
    TYPE_BLOB = 252,
    TYPE_VAR_STRING = 253,
    TYPE_STRING = 254,
    TYPE_GEOMETRY = 255,
};

blc_status blc_fail_table_map(blc_report *report)
{
    return blc_fail(report, BLC_CORRUPT, "a table map is damaged: use another copy of this log");
}

bool blc_is_sound_name(blc_bytes name)
{
    return name.size > 0 && !blc_bytes_contain(name, BLC_LITERAL("\0")) && blc_is_utf8(name);
}

static bool set_type(blc_column *column, blc_column_type type, uint32_t length)
{
    column->type = type;
    column->length = length;
    return true;
}

static bool set_temporal(blc_column *column, blc_column_type type, bool old, blc_cursor *parameters)
{
    column->old_temporal = old;
    column->scale = old ? 0 : blc_cursor_u8(parameters);
    column->self_updating = type != BLC_COLUMN_TIME;
    return set_type(column, type, 0);
}

/* The real type, and the length. Two more bits of the length are kept, inverted, in bits 4 and 5 of the type.
 */
static bool set_string(blc_column *column, blc_cursor *parameters)
{
    unsigned first = blc_cursor_u8(parameters), type = first | 0x30;
    unsigned length = blc_cursor_u8(parameters) | (~first & 0x30) << 4;
    if (type == TYPE_ENUM || type == TYPE_SET)
        return set_type(column, type == TYPE_ENUM ? BLC_COLUMN_ENUM : BLC_COLUMN_SET, length);
    return (type == TYPE_STRING || type == TYPE_VAR_STRING) && set_type(column, BLC_COLUMN_CHAR, length);
}

/* The hidden column of a multi-valued index: JSON, with the type and parameters of its elements. */
static bool set_array(blc_column *column, blc_cursor *parameters)
{
    uint8_t element = blc_cursor_u8(parameters);
    blc_cursor_skip(parameters, element == TYPE_VARCHAR                             ? 3
                                : element == TYPE_DECIMAL                           ? 2
                                : element >= TYPE_TIMESTAMP && element <= TYPE_TIME ? 1
                                                                                    : 0);
    column->hidden = true;
    return set_type(column, BLC_COLUMN_JSON, 4);
}

/* False for a type that is not known. */
static bool read_type(blc_column *column, uint8_t type, blc_cursor *parameters)
{
    column->compressed = type == TYPE_COMPRESSED_BLOB || type == TYPE_COMPRESSED_VARCHAR;
    switch (type) {
    case TYPE_TINY:
        return set_type(column, BLC_COLUMN_INTEGER, 1);
    case TYPE_SHORT:
        return set_type(column, BLC_COLUMN_INTEGER, 2);
    case TYPE_INT24:
        return set_type(column, BLC_COLUMN_INTEGER, 3);
    case TYPE_LONG:
        return set_type(column, BLC_COLUMN_INTEGER, 4);
    case TYPE_LONGLONG:
        return set_type(column, BLC_COLUMN_INTEGER, 8);
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        blc_cursor_skip(parameters, 1);
        return set_type(column, type == TYPE_FLOAT ? BLC_COLUMN_FLOAT : BLC_COLUMN_DOUBLE, 0);
    case TYPE_DECIMAL:
        column->length = blc_cursor_u8(parameters);
        column->scale = blc_cursor_u8(parameters);
        return set_type(column, BLC_COLUMN_DECIMAL, column->length);
    case TYPE_BIT: {
        unsigned bits = blc_cursor_u8(parameters);
        return set_type(column, BLC_COLUMN_BIT, bits + 8U * blc_cursor_u8(parameters));
    }
    case TYPE_YEAR:
        return set_type(column, BLC_COLUMN_YEAR, 0);
    case TYPE_DATE:
    case TYPE_NEWDATE:
        return set_type(column, BLC_COLUMN_DATE, 0);
    case TYPE_OLD_TIME:
    case TYPE_TIME:
        return set_temporal(column, BLC_COLUMN_TIME, type == TYPE_OLD_TIME, parameters);
    case TYPE_OLD_DATETIME:
    case TYPE_DATETIME:
        return set_temporal(column, BLC_COLUMN_DATETIME, type == TYPE_OLD_DATETIME, parameters);
    case TYPE_OLD_TIMESTAMP:
    case TYPE_TIMESTAMP:
        return set_temporal(column, BLC_COLUMN_TIMESTAMP, type == TYPE_OLD_TIMESTAMP, parameters);
    case TYPE_VARCHAR:
    case TYPE_COMPRESSED_VARCHAR:
        return set_type(column, BLC_COLUMN_VARCHAR, blc_cursor_u16(parameters));
    case TYPE_STRING:
    case TYPE_VAR_STRING:
    case TYPE_ENUM:
    case TYPE_SET:
        return set_string(column, parameters);
    case TYPE_BLOB:
    case TYPE_COMPRESSED_BLOB:
        return set_type(column, BLC_COLUMN_BLOB, blc_cursor_u8(parameters));
    case TYPE_JSON:
        return set_type(column, BLC_COLUMN_JSON, blc_cursor_u8(parameters));
    case TYPE_GEOMETRY:
        return set_type(column, BLC_COLUMN_GEOMETRY, blc_cursor_u8(parameters));
    case TYPE_VECTOR:
        return set_type(column, BLC_COLUMN_VECTOR, blc_cursor_u8(parameters));
    case TYPE_ARRAY:
    case TYPE_ARRAY_OF_8_0_17:
        return set_array(column, parameters);
    default:
        return false;
    }
}

/* A type for each column, their parameters with the size of all (packed), and a bitmap of those that may be
 * NULL. */
static blc_status read_columns(blc_table *table, blc_cursor *map, blc_report *report)
{
    const uint8_t *types = blc_cursor_take(map, table->column_count).data;
    blc_cursor parameters = blc_cursor_over(blc_cursor_take(map, blc_cursor_packed(map)));
    const uint8_t *nullable = blc_cursor_take(map, (table->column_count + 7) / 8).data;
    if (map->overrun)
        return blc_fail_table_map(report);
    for (size_t i = 0; i < table->column_count; i++) {
        blc_column *column = &table->columns[i];
        if (types[i] == TYPE_OLD_DECIMAL)
            return blc_fail(
                report, BLC_UNSUPPORTED,
                "column %zu of %s.%s is a DECIMAL from before MySQL 5.0, whose size is not logged", i + 1,
                table->database, table->name);
        if (!read_type(column, types[i], &parameters))
            return blc_fail(
                report, BLC_UNSUPPORTED,
                "column %zu of %s.%s has an unknown type (%u): the log is damaged, or from a newer "
                "kind of server",
                i + 1, table->database, table->name, types[i]);
        if (!blc_column_lay_out(column))
            return blc_fail_table_map(report);
        column->nullable = blc_bit(nullable, i);
    }
    return parameters.overrun || parameters.left > 0 ? blc_fail_table_map(report) : BLC_OK;
}

/* Its size (1), the name, and a NUL. Empty if it is damaged. */
static blc_bytes read_name(blc_cursor *map)
{
    blc_bytes name = blc_cursor_take(map, blc_cursor_u8(map));
    return blc_cursor_u8(map) == '\0' && blc_is_sound_name(name) ? name : BLC_LITERAL("");
}

/* Flags (2), two names, the number of columns (packed), the columns, and optional metadata. */
blc_status blc_table_map_read(blc_bytes map, const blc_log *log, blc_transcoder *transcoder,
                              blc_table **table, blc_report *report)
{
    blc_cursor cursor = blc_cursor_over(map);
    uint16_t flags = blc_cursor_u16(&cursor);
    blc_bytes database = read_name(&cursor);
    blc_bytes name = read_name(&cursor);
    blc_bytes layout = blc_cursor_rest(&cursor);
    uint64_t count = blc_cursor_packed(&cursor);
    if (cursor.overrun || database.size == 0 || name.size == 0 || count == 0)
        return blc_fail_table_map(report);
    if (count > BLC_MAX_COLUMNS)
        return blc_fail(report, BLC_LIMIT, "%.*s.%.*s has %" PRIu64 " columns, more than the limit of %d",
                        BLC_SHOW(database), BLC_SHOW(name), count, BLC_MAX_COLUMNS);

    blc_table *made = blc_table_new(database, name, (size_t)count);
    if (!made)
        return blc_fail_memory(report);
    const char *copy = blc_object_copy(made, map);
    blc_status status = copy ? read_columns(made, &cursor, report) : blc_fail_memory(report);
    if (status == BLC_OK) {
        made->map = (blc_bytes){(const uint8_t *)copy + map.size - layout.size, layout.size};
        made->mariadb = log->mariadb;
        made->has_generated_key = flags & BLC_MAP_GENERATED_KEY && !log->mariadb;
        made->has_triggers = flags & BLC_MAP_HAS_TRIGGERS;
        status = blc_table_metadata_read(made, blc_cursor_rest(&cursor), log, transcoder, report);
    }
    if (status == BLC_OK)
        *table = made;
    else
        blc_release(made);
    return status;
}

blc_bytes blc_table_map_of(const blc_table *table)
{
    enum { FLAGS_SIZE = 2, AROUND_NAME = 2 };
    size_t before = FLAGS_SIZE + 2 * AROUND_NAME + strlen(table->database) + strlen(table->name);
    return (blc_bytes){table->map.data - before, before + table->map.size};
}

/* The reverse of read_type. */
static uint8_t write_type(const blc_column *column, blc_buffer *parameters)
{
    static const uint8_t integers[] = {
        [1] = TYPE_TINY, TYPE_SHORT, TYPE_INT24, TYPE_LONG, [8] = TYPE_LONGLONG};
    blc_column_type type = column->type;
    uint32_t length = column->length;
    switch (type) {
    case BLC_COLUMN_INTEGER:
        return integers[length];
    case BLC_COLUMN_YEAR:
        return TYPE_YEAR;
    case BLC_COLUMN_DATE:
        return TYPE_DATE;
    case BLC_COLUMN_FLOAT:
    case BLC_COLUMN_DOUBLE:
        blc_buffer_add_byte(parameters, column->fixed_size);
        return type == BLC_COLUMN_FLOAT ? TYPE_FLOAT : TYPE_DOUBLE;
    case BLC_COLUMN_DECIMAL:
        blc_buffer_add_le(parameters, length | (uint32_t)column->scale << 8, 2);
        return TYPE_DECIMAL;
    case BLC_COLUMN_BIT:
        blc_buffer_add_le(parameters, length % 8 | length / 8 << 8, 2);
        return TYPE_BIT;
    case BLC_COLUMN_TIME:
    case BLC_COLUMN_DATETIME:
    case BLC_COLUMN_TIMESTAMP:
        if (column->old_temporal)
            return type == BLC_COLUMN_TIME       ? TYPE_OLD_TIME
                   : type == BLC_COLUMN_DATETIME ? TYPE_OLD_DATETIME
                                                 : TYPE_OLD_TIMESTAMP;
        blc_buffer_add_byte(parameters, column->scale);
        return type == BLC_COLUMN_TIME       ? TYPE_TIME
               : type == BLC_COLUMN_DATETIME ? TYPE_DATETIME
                                             : TYPE_TIMESTAMP;
    case BLC_COLUMN_ENUM:
    case BLC_COLUMN_SET:
        blc_buffer_add_le(parameters, (type == BLC_COLUMN_ENUM ? TYPE_ENUM : TYPE_SET) | length << 8, 2);
        return TYPE_STRING;
    case BLC_COLUMN_CHAR:
    case BLC_COLUMN_UUID:
    case BLC_COLUMN_INET4:
    case BLC_COLUMN_INET6:
        blc_buffer_add_le(parameters, (TYPE_STRING ^ (length >> 4 & 0x30)) | length << 8, 2);
        return TYPE_STRING;
    case BLC_COLUMN_VARCHAR:
        blc_buffer_add_le(parameters, length, 2);
        return column->compressed ? TYPE_COMPRESSED_VARCHAR : TYPE_VARCHAR;
    case BLC_COLUMN_BLOB:
    case BLC_COLUMN_JSON:
    case BLC_COLUMN_GEOMETRY:
    case BLC_COLUMN_VECTOR:
        break;
    }
    blc_buffer_add_byte(parameters, column->prefix_size);
    return type == BLC_COLUMN_JSON       ? TYPE_JSON
           : type == BLC_COLUMN_GEOMETRY ? TYPE_GEOMETRY
           : type == BLC_COLUMN_VECTOR   ? TYPE_VECTOR
           : column->compressed          ? TYPE_COMPRESSED_BLOB
                                         : TYPE_BLOB;
}

void blc_table_map_write(blc_buffer *out, const blc_table *table)
{
    blc_buffer parameters = {0};
    blc_buffer_add_packed(out, table->column_count);
    for (size_t i = 0; i < table->column_count; i++)
        blc_buffer_add_byte(out, write_type(&table->columns[i], &parameters));
    blc_buffer_add_packed(out, parameters.size);
    blc_buffer_add(out, blc_buffer_bytes(&parameters));
    out->failed |= parameters.failed;
    blc_buffer_free(&parameters);
    for (size_t first = 0; first < table->column_count; first += 8) {
        unsigned nullable = 0;
        for (size_t i = first; i < first + 8 && i < table->column_count; i++)
            nullable |= (unsigned)table->columns[i].nullable << i % 8;
        blc_buffer_add_le(out, nullable, 1);
    }
}
