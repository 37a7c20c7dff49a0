/* How statements end in each kind of script. */
#ifndef BLC_OUTPUT_SCRIPT_STYLE_H
#define BLC_OUTPUT_SCRIPT_STYLE_H

#include "base/buffer.h"
#include "options/options.h"

typedef enum blc_style {
    BLC_STYLE_OSP,
    BLC_STYLE_SQL,
    /* The client's delimiter is ";;", so that statements that end in ";" travel with the next ones. */
    BLC_STYLE_PACKED,
} blc_style;

/* An sql script also packs each transaction that has nothing but readable rows. */
static inline blc_style blc_style_of(const blc_options *options)
{
    return options->format == BLC_FORMAT_OSP      ? BLC_STYLE_OSP
           : options->merge > 1 && !options->undo ? BLC_STYLE_PACKED
                                                  : BLC_STYLE_SQL;
}

BLC_INLINE char *blc_put_end(char *to, blc_style style)
{
    return style == BLC_STYLE_OSP ? BLC_PUT(to, "\n;\n") : BLC_PUT(to, ";\n");
}

BLC_INLINE void blc_add_end(blc_buffer *out, blc_style style)
{
    char *to = blc_buffer_reserve(out, sizeof "\n;\n");
    if (to)
        blc_buffer_commit(out, blc_put_end(to, style));
}

/* Ends a statement, and has the client send what it holds. */
static inline void blc_add_send(blc_buffer *out, blc_style style)
{
    if (style == BLC_STYLE_PACKED)
        BLC_ADD(out, ";");
    blc_add_end(out, style);
}

/* The same for the statement that ends before `end`, which was written with blc_add_end. */
static inline void blc_send_before(blc_buffer *out, blc_style style, size_t end)
{
    if (style == BLC_STYLE_PACKED && !out->failed)
        blc_buffer_insert(out, end - 1, BLC_LITERAL(";"));
}

/* Has the client send what it holds, so that the next statement travels first or alone. */
static inline void blc_add_flush(blc_buffer *out, blc_style style)
{
    if (style == BLC_STYLE_PACKED)
        BLC_ADD(out, "DO 0;;\n");
}

#define BLC_ADD_STATEMENT(out, style, literal) (BLC_ADD(out, literal), blc_add_end(out, style))

/* In MariaDB's Oracle mode BEGIN opens a block. */
BLC_INLINE void blc_add_begin(blc_buffer *out, blc_style style, bool may_be_oracle)
{
    if (may_be_oracle)
        BLC_ADD(out, "START TRANSACTION");
    else
        BLC_ADD(out, "BEGIN");
    blc_add_end(out, style);
}

#endif
