/* Pieces of a line for a terminal or a comment. Whatever a log holds, they have no control character. */
#ifndef BLC_OUTPUT_READABLE_WORDS_H
#define BLC_OUTPUT_READABLE_WORDS_H

#include "event/transaction.h"

/* Terminal attributes; all empty without colour. */
typedef struct blc_palette {
    blc_bytes bold, dim, old, new, accent, plain;
} blc_palette;

const blc_palette *blc_palette_for(bool colour);

static inline void blc_add_painted(blc_buffer *out, const blc_palette *palette, blc_bytes attribute,
                                   blc_bytes text)
{
    char *to = blc_buffer_reserve(out, attribute.size + text.size + palette->plain.size);
    if (to)
        blc_buffer_commit(out,
                          blc_put_bytes(blc_put_bytes(blc_put_bytes(to, attribute), text), palette->plain));
}

/* Controls and bytes that are not UTF-8 become \n, \t, \r or \xNN. With `quoted`, the text stands in single
 * quotes, and those and backslashes are escaped too. */
void blc_add_escaped(blc_buffer *out, blc_bytes text, bool quoted);

/* The same for a name, which is short and nearly always ASCII. */
BLC_INLINE void blc_add_plain_name(blc_buffer *out, const char *name)
{
    enum { USUAL_SIZE = 64 };
    char *to = blc_buffer_reserve(out, USUAL_SIZE);
    size_t size = 0;
    for (; to && size < USUAL_SIZE && name[size] >= ' ' && name[size] <= '~'; size++)
        to[size] = name[size];
    out->size += size;
    if (BLC_UNLIKELY(name[size]))
        blc_add_escaped(out, blc_bytes_of(name + size), false);
}

/* At most `most` bytes of the start of `text`, ending between two characters. */
blc_bytes blc_text_start(blc_bytes text, size_t most);

/* 5,000, in at most BLC_NUMBER_SIZE bytes. */
char *blc_put_count(char *to, uint64_t count);
void blc_add_count(blc_buffer *out, uint64_t count);

/* 1 row, 5,000 rows */
void blc_add_things(blc_buffer *out, uint64_t count, const char *noun);

/* database.table */
void blc_add_table_name(blc_buffer *out, const blc_table *table);

enum { BLC_MOST_SHOWN_SQL = 1000 };

/* Up to `most` bytes of a statement, which is at most that, with each run of white space as one space. */
void blc_add_statement_start(blc_buffer *out, blc_bytes sql, size_t most);

/* The place, the commit time and the GTID or "-", with `separator` between. */
void blc_add_transaction_name(blc_buffer *out, const blc_transaction_info *info, char separator);

static inline blc_bytes blc_operation_word(blc_operation operation)
{
    static const uint8_t words[][sizeof "insert"] = {"insert", "update", "delete"};
    return (blc_bytes){words[operation], sizeof words[0] - 1};
}

#endif
