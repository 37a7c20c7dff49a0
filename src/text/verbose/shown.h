/* A value as mysqlbinlog -v shows it, and what that tells of its column:
 *
 *     ###   @3=-1 (255)
 *
 * With -vv a comment follows, such as "TINYINT meta=0 nullable=1 is_null=0". */
#ifndef BLC_TEXT_VERBOSE_SHOWN_H
#define BLC_TEXT_VERBOSE_SHOWN_H

#include "base/cursor.h"
#include "event/table.h"

typedef struct blc_shown {
    blc_bytes text;
    blc_bytes comment; /* without its marks; empty if there is none */
    bool padded;       /* with blanks, as only a FLOAT is */
} blc_shown;

/* Splits what follows the equals sign. */
blc_shown blc_shown_split(blc_bytes rest);

static inline bool blc_shown_is_null(const blc_shown *shown)
{
    return blc_bytes_equal(shown->text, BLC_LITERAL("NULL"));
}

/* Lays out the column that the comment describes. False if it describes none. */
bool blc_shown_declared_column(const blc_shown *shown, blc_column *column);

/* Lays out a column that keeps the value as it is shown, in place of `column`, which could not. */
void blc_shown_guess_column(const blc_shown *shown, blc_column *column);

/* Whether a column of a definition is stored as a comment says. */
bool blc_columns_agree(const blc_column *defined, const blc_column *declared);

#endif
