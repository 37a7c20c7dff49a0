/* A value that a user typed, read as a value of one column, so that cells compare with it quickly. */
#ifndef BLC_SELECT_FILTER_SEARCH_VALUE_H
#define BLC_SELECT_FILTER_SEARCH_VALUE_H

#include "event/rows.h"
#include "sql/transcode.h"

typedef enum blc_comparison {
    BLC_COMPARE_NOT_OF_TYPE, /* the text is no value of the column's type */
    BLC_COMPARE_NEVER,       /* it is one that the column cannot hold */
    BLC_COMPARE_NULL,
    BLC_COMPARE_STORED, /* `value` is the cell's bytes */
    BLC_COMPARE_REAL,
    BLC_COMPARE_SHOWN, /* `value` is the cell as the server shows it */
    BLC_COMPARE_BYTES, /* `value` is the string in the column's character set */
    BLC_COMPARE_UTF8,  /* `value` is the string in UTF-8 */
} blc_comparison;

typedef struct blc_search_value {
    blc_comparison comparison;
    blc_bytes value;
    double real;
} blc_search_value;

/* Scratch space. All zero is ready. */
typedef struct blc_comparer {
    blc_buffer value, converted;
    blc_transcoder transcoder;
} blc_comparer;

void blc_comparer_free(blc_comparer *comparer);

/* NULL is SQL's, and quotes around the text make it a string. The value is a part of `owner`. */
blc_status blc_search_value_make(blc_search_value *sought, const blc_column *column, const char *text,
                                 void *owner, blc_comparer *comparer, blc_report *report);

blc_status blc_search_value_match_decoded(const blc_search_value *sought, const blc_column *column,
                                          blc_bytes stored, blc_comparer *comparer, bool *equal,
                                          blc_report *report);

/* The cell is NULL or a whole value. */
BLC_INLINE blc_status blc_search_value_match(const blc_search_value *sought, const blc_column *column,
                                             blc_cell cell, blc_comparer *comparer, bool *equal,
                                             blc_report *report)
{
    if (cell.state == BLC_CELL_NULL || sought->comparison <= BLC_COMPARE_NULL)
        *equal = cell.state == BLC_CELL_NULL && sought->comparison == BLC_COMPARE_NULL;
    else if (sought->comparison == BLC_COMPARE_STORED)
        *equal = blc_bytes_equal(blc_cell_bytes(cell), sought->value);
    else
        return blc_search_value_match_decoded(sought, column, blc_cell_bytes(cell), comparer, equal, report);
    return BLC_OK;
}

#endif
