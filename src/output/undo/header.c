#include "output/undo/header.h"

#include "output/readable/words.h"

void blc_undo_add_title(blc_buffer *out, const blc_extent *extent)
{
    BLC_ADD(out, "-- An undo script by binlogconv. It takes back ");
    blc_add_extent_counts(out, extent);
    BLC_ADD(out, ", newest first,\n-- from ");
    blc_add_extent_end(out, &extent->first);
    BLC_ADD(out, " to ");
    blc_add_extent_end(out, &extent->last);
    BLC_ADD(out, ":\n");
}

uint64_t blc_undo_add_table_line(blc_buffer *out, const blc_undo_table *record)
{
    static const char *const remedies[] = {[BLC_OP_INSERT] = " to delete",
                                           [BLC_OP_UPDATE] = " to change back",
                                           [BLC_OP_DELETE] = " to insert again"};
    uint64_t changes = 0;
    for (size_t i = 0; i < BLC_COUNT(remedies); i++) {
        if (record->undone[i] == 0)
            continue;
        if (changes == 0) {
            BLC_ADD(out, "--   ");
            blc_buffer_add(out, record->shown_name);
        }
        blc_buffer_add_text(out, changes == 0 ? ": " : ", ");
        blc_add_things(out, record->undone[i], "row");
        blc_buffer_add_text(out, remedies[i]);
        changes += record->undone[i];
    }
    if (changes > 0)
        BLC_ADD(out, "\n");
    return changes;
}

void blc_undo_add_usage(blc_buffer *out, blc_on_conflict choice)
{
    BLC_ADD(out, "-- Run it once, with: mysql < FILE (or mariadb < FILE).\n");
    blc_buffer_add_text(
        out,
        choice == BLC_CONFLICTS_SKIP
            ? "-- It leaves alone each row that has changed since, lists those, and restores the others.\n"
            : "-- If rows have changed since, it lists them and changes nothing; --conflicts=skip goes "
              "around them.\n");
    BLC_ADD(out, "-- Each SET @c checks a change. --format=diff shows the same changes for reading.\n");
}

void blc_undo_add_last_line(blc_buffer *out, const blc_extent *extent, uint64_t changes)
{
    BLC_ADD(out, "-- The script is whole: it takes back ");
    blc_add_things(out, changes, "row change");
    BLC_ADD(out, " in ");
    blc_add_extent_counts(out, extent);
    BLC_ADD(out, ".\n");
}
