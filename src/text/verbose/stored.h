/* From a value as mysqlbinlog -v shows it to the bytes of a row image. */
#ifndef BLC_TEXT_VERBOSE_STORED_H
#define BLC_TEXT_VERBOSE_STORED_H

#include "base/buffer.h"
#include "text/verbose/shown.h"

/* How the tool that printed the text writes a string. Each writes most control bytes as \xNN. */
typedef enum blc_quoting {
    BLC_QUOTING_UNKNOWN,
    BLC_QUOTING_ESCAPED, /* MySQL since 5.6: a backslash always starts an escape, \x5c or \\ for itself */
    BLC_QUOTING_RAW,     /* MariaDB and older MySQL: quotes and backslashes are as they are */
} blc_quoting;

/* What the text may have lost of a value. */
typedef enum blc_loss {
    BLC_LOSS_FLOAT = 1 << 0,
    BLC_LOSS_VECTOR = 1 << 1,
    BLC_LOSS_JSON = 1 << 2,
    BLC_LOSS_ESCAPE = 1 << 3, /* what was read as an escape may have been those very characters */
} blc_loss;

/* All zero is ready. */
typedef struct blc_storer {
    blc_quoting quoting;
    bool may_show_binary_json; /* as MySQL 5.7 does */
    bool is_guessing;          /* the column comes from blc_shown_guess_column */
    unsigned losses;           /* blc_loss bits, which are only ever added */
    blc_buffer scratch;
} blc_storer;

/* Appends a value other than NULL, with its length prefix. False, with a part of it appended, if no such
 * column can have shown it. */
bool blc_store_value(blc_storer *storer, blc_buffer *out, const blc_column *column, const blc_shown *shown);

#endif
