/* How an undo script keeps track of conflicts. Pure.
 *
 * An account with rights on the tables alone has no temporary table and no stored program, and a client may
 * go on after an error. So all is kept in user variables, and the script commits only if they say that it
 * may:
 *
 *   @c          a line for each conflict since the last listing: a code, a space, the table and the key.
 *               NULL, for good, once a statement has failed or the connection has been lost
 *   @conflicts  how many have been listed
 *   @tolerated  how many the script goes on with
 *   @s0, @s1..  with --conflicts=skip, two bits for each row: it is skipped; and above that, it has been
 * changed
 *   @k0, @k1..  a bit for each key that has been looked at ahead */
#ifndef BLC_OUTPUT_UNDO_CONFLICTS_H
#define BLC_OUTPUT_UNDO_CONFLICTS_H

#include "output/script/style.h"

/* The codes. Any other number also stands for a row that a key refuses. */
#define BLC_CODE_CHANGED "0"
#define BLC_CODE_REFUSED "1"
#define BLC_CODE_EXISTS "="
#define BLC_CODE_EXISTS_OR_REFUSED "+"
#define BLC_CODE_CHILDREN "<"

#define BLC_WORDS_CHANGED "row changed or missing in "
#define BLC_WORDS_EXISTS "row exists again in "
#define BLC_WORDS_CHILDREN "child rows still refer to "

/* The condition for going on. */
#define BLC_UNDO_IS_WELL "@c='' AND @conflicts<=@tolerated"

#define BLC_UNDO_RECORD_ERROR "SET @c=IF(ROW_COUNT()<0,NULL,@c)"

/* Records that the statement before failed, if it did. It must not be one that gives a result. */
BLC_INLINE void blc_undo_record_error(blc_buffer *out, blc_style style)
{
    BLC_ADD_STATEMENT(out, style, BLC_UNDO_RECORD_ERROR);
}

/* Sets the variables up. Settings come first. */
void blc_conflicts_open(blc_buffer *out, blc_style style, blc_on_conflict choice);

/* Shows the lines of @c as a result, if it has any, and counts them. */
void blc_conflicts_list(blc_buffer *out, blc_style style);

/* A listing takes time with the square of its lines, so there is one after so much, at the most. */
enum { BLC_LISTED_DATA = 24 << 10, BLC_LISTED_ROWS = 2048 };

/* Fails, with the verdict and the first conflict, unless all is well. */
void blc_conflicts_stop(blc_buffer *out, blc_style style);

/* Lists the conflicts of rows that cannot be skipped, and stops at any. */
void blc_conflicts_end_looking_ahead(blc_buffer *out, blc_style style);

/* If all is well so far: from here on, any number of further conflicts is tolerated, or none is. */
void blc_conflicts_tolerate(blc_buffer *out, blc_style style, bool further);

/* Runs one of two statements, by whether all is well. */
void blc_conflicts_choose(blc_buffer *out, blc_style style, const char *if_well, const char *if_not);

/* Makes the session read-only unless all is well, for changes that no ROLLBACK would take back. */
void blc_conflicts_bar_writes(blc_buffer *out, blc_style style);

/* A set of bits is named by the letter of its variables. */
enum { BLC_SKIPPED_BITS = 's', BLC_SEEN_BITS = 'k' };

/* @s3&16: not 0 if the lower bit for this number, which starts at 1, is set. */
void blc_add_bit_test(blc_buffer *out, char set, uint32_t number);

/* @s3=@s3|16, which a factor of 2 turns to the upper bit. */
void blc_add_bit_setting(blc_buffer *out, char set, uint32_t number);

/* The statements that clear the bits of `count` numbers. */
void blc_add_bits_cleared(blc_buffer *out, blc_style style, char set, uint32_t count);

/* After a trial: none of these rows has been changed. */
void blc_conflicts_forget_changes(blc_buffer *out, blc_style style, uint32_t rows);

/* Makes sure that the script does not commit if a row has been both changed and skipped. */
void blc_conflicts_refuse_torn_rows(blc_buffer *out, blc_style style, uint32_t rows);

#endif
