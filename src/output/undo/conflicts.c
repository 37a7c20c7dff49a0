#include "output/undo/conflicts.h"

#include "base/number.h"
#include "sql/literal.h"

/* The words for a line of @c. */
#define EXPLAINED(line)                                                                                      \
    "CONCAT(CASE LEFT(" line ",1)"                                                                           \
    " WHEN '" BLC_CODE_CHANGED "' THEN '" BLC_WORDS_CHANGED "'"                                              \
    " WHEN '" BLC_CODE_EXISTS "' THEN '" BLC_WORDS_EXISTS "'"                                                \
    " WHEN '" BLC_CODE_EXISTS_OR_REFUSED "' THEN '" BLC_WORDS_EXISTS "'"                                     \
    " WHEN '" BLC_CODE_CHILDREN "' THEN '" BLC_WORDS_CHILDREN "'"                                            \
    " ELSE 'a unique or foreign key refuses the row in ' END,"                                               \
    "CONVERT(SUBSTR(" line ",LOCATE(' '," line ")+1) USING utf8mb4),"                                        \
    "IF(LEFT(" line ",1)='" BLC_CODE_EXISTS_OR_REFUSED "',' (or a unique or foreign key refuses it)',''))"

#define UNSKIPPABLE " (skipping cannot help)"

#define LINE_COUNT "LENGTH(@c)-LENGTH(REPLACE(@c,'\\n',''))"

/* clang-format off */
#define DIGITS \
    "(SELECT 0 n UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5" \
    " UNION SELECT 6 UNION SELECT 7 UNION SELECT 8 UNION SELECT 9 UNION SELECT 10 UNION SELECT 11" \
    " UNION SELECT 12 UNION SELECT 13 UNION SELECT 14 UNION SELECT 15)"

/* MySQL 5.7 has no recursive query, so four hexadecimal digits number the lines. A row with several changes
 * is shown once. */
static const char listing[] =
    "SELECT " EXPLAINED("line") " AS conflict FROM ("
      "SELECT n,CONVERT(SUBSTRING_INDEX(SUBSTRING_INDEX(@c,'\\n',n),'\\n',-1) USING utf8mb4)"
        " COLLATE utf8mb4_bin AS line FROM ("
        "SELECT a.n*4096+b.n*256+c.n*16+d.n+1 AS n FROM " DIGITS " a," DIGITS " b," DIGITS " c," DIGITS " d"
        " WHERE a.n*4096<@lines AND b.n*256<@lines AND c.n*16<@lines"
      ") numbers WHERE n<=@lines"
    ") found GROUP BY line ORDER BY MIN(n)";

static const char counting[] =
    "SET @first_conflict="
      "IF(@first_conflict='' AND @c>''," EXPLAINED("SUBSTRING_INDEX(@c,'\\n',1)") ",@first_conflict),"
    " @conflicts=@conflicts+" LINE_COUNT ","
    " @c=LEFT(@c,0)";

/* A comma in the message would start the next mode. */
static const char stopping[] =
    "SET sql_mode=IF(" BLC_UNDO_IS_WELL ",@@sql_mode,CONCAT('binlogconv: ',"
      "IF(@c IS NULL OR @first_conflict='',"
        "CONCAT('a statement failed; ',@outcome),"
        "CONCAT(@conflicts,IF(@conflicts=1,' conflict; ',' conflicts; '),"
          "@outcome,@advice,': ',@first_conflict))))";
/* clang-format on */

static void add_with_text(blc_buffer *out, blc_style style, const char *start, const char *text)
{
    blc_buffer_add_text(out, start);
    blc_add_string_literal(out, blc_bytes_of(text));
    blc_add_end(out, style);
}

void blc_conflicts_open(blc_buffer *out, blc_style style, blc_on_conflict choice)
{
    BLC_ADD(out, "SET @c=IF(@@time_zone='+00:00' AND @@character_set_client='utf8mb4',_binary'',NULL), "
                 "@conflicts=0, @tolerated=0, @found=NULL, @first_conflict='', @outcome='nothing was "
                 "changed', @advice='");
    blc_buffer_add_text(out, choice == BLC_CONFLICTS_STOP ? " (see --conflicts=skip)'" : UNSKIPPABLE "'");
    blc_add_end(out, style);
    add_with_text(out, style, "SET @list_conflicts=", listing);
    add_with_text(out, style, "PREPARE count_conflicts FROM ", counting);
    add_with_text(out, style, "PREPARE stop_unless_well FROM ", stopping);
}

static void run_step(blc_buffer *out, blc_style style)
{
    BLC_ADD_STATEMENT(out, style, "PREPARE undo_step FROM @undo_step");
    BLC_ADD_STATEMENT(out, style, "EXECUTE undo_step");
}

/* Without conflicts no statement gives a result, which a program that runs the script might not expect. */
void blc_conflicts_list(blc_buffer *out, blc_style style)
{
    BLC_ADD_STATEMENT(out, style, "SET @undo_step=IF(@c>'',@list_conflicts,'DO 0'), @lines=" LINE_COUNT);
    run_step(out, style);
    BLC_ADD_STATEMENT(out, style, "EXECUTE count_conflicts");
}

void blc_conflicts_stop(blc_buffer *out, blc_style style)
{
    BLC_ADD_STATEMENT(out, style, "EXECUTE stop_unless_well");
}

void blc_conflicts_end_looking_ahead(blc_buffer *out, blc_style style)
{
    blc_conflicts_list(out, style);
    BLC_ADD_STATEMENT(out, style, "SET @advice=IF(@conflicts>0,'" UNSKIPPABLE "',@advice)");
    blc_conflicts_stop(out, style);
}

void blc_conflicts_tolerate(blc_buffer *out, blc_style style, bool further)
{
    blc_buffer_printf(out, "SET @first_conflict=IF(%s,'',@first_conflict), @tolerated=IF(%s,%s,-1)",
                      BLC_UNDO_IS_WELL, BLC_UNDO_IS_WELL, further ? "1<<40" : "@conflicts");
    blc_add_end(out, style);
}

void blc_conflicts_choose(blc_buffer *out, blc_style style, const char *if_well, const char *if_not)
{
    BLC_ADD(out, "SET @undo_step=IF(" BLC_UNDO_IS_WELL ",'");
    blc_buffer_add_text(out, if_well);
    BLC_ADD(out, "','");
    blc_buffer_add_text(out, if_not);
    BLC_ADD_STATEMENT(out, style, "')");
    run_step(out, style);
    blc_undo_record_error(out, style);
}

void blc_conflicts_bar_writes(blc_buffer *out, blc_style style)
{
    blc_conflicts_choose(out, style, "DO 0", "SET SESSION TRANSACTION READ ONLY");
}

enum { NUMBERS_IN_VARIABLE = 16, VARIABLES_IN_STATEMENT = 200 };
#define LOWER_BITS "1431655765" /* 0x55555555 */

static void add_variable(blc_buffer *out, char set, uint32_t number)
{
    char *to = blc_buffer_reserve(out, 2 + BLC_NUMBER_SIZE);
    if (!to)
        return;
    *to++ = '@';
    *to++ = set;
    blc_buffer_commit(out, blc_put_unsigned(to, (number - 1) / NUMBERS_IN_VARIABLE));
}

void blc_add_bit_test(blc_buffer *out, char set, uint32_t number)
{
    add_variable(out, set, number);
    BLC_ADD(out, "&");
    blc_buffer_add_unsigned(out, (uint64_t)1 << (number - 1) % NUMBERS_IN_VARIABLE * 2);
}

void blc_add_bit_setting(blc_buffer *out, char set, uint32_t number)
{
    add_variable(out, set, number);
    BLC_ADD(out, "=");
    add_variable(out, set, number);
    BLC_ADD(out, "|");
    blc_buffer_add_unsigned(out, (uint64_t)1 << (number - 1) % NUMBERS_IN_VARIABLE * 2);
}

/* Statements with a term for each variable, which stands wherever `term` has a "?". */
static void add_for_each_variable(blc_buffer *out, blc_style style, char set, uint32_t count,
                                  const char *start, const char *term)
{
    uint32_t variables = (count + NUMBERS_IN_VARIABLE - 1) / NUMBERS_IN_VARIABLE;
    for (uint32_t i = 0; i < variables; i++) {
        if (i % VARIABLES_IN_STATEMENT == 0)
            blc_buffer_add_text(out, start);
        for (const char *at = term; *at; at++) {
            if (*at == '?')
                add_variable(out, set, i * NUMBERS_IN_VARIABLE + 1);
            else
                blc_buffer_add_byte(out, (uint8_t)*at);
        }
        if ((i + 1) % VARIABLES_IN_STATEMENT == 0 || i + 1 == variables) {
            blc_add_end(out, style);
            blc_undo_record_error(out, style);
        }
    }
}

void blc_add_bits_cleared(blc_buffer *out, blc_style style, char set, uint32_t count)
{
    add_for_each_variable(out, style, set, count, "SET @torn=0", ",?=0");
}

void blc_conflicts_forget_changes(blc_buffer *out, blc_style style, uint32_t rows)
{
    add_for_each_variable(out, style, BLC_SKIPPED_BITS, rows, "SET @torn=0", ",?=?&" LOWER_BITS);
}

void blc_conflicts_refuse_torn_rows(blc_buffer *out, blc_style style, uint32_t rows)
{
    add_for_each_variable(out, style, BLC_SKIPPED_BITS, rows, "SET @torn=@torn", "|?&?>>1");
    BLC_ADD_STATEMENT(out, style, "SET @tolerated=IF(@torn&" LOWER_BITS ",-1,@tolerated)");
}
