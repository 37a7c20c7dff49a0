/* What stands around a script: the comments that open and close the sql format, and --disable-log-bin. */
#ifndef BLC_OUTPUT_SCRIPT_BANNER_H
#define BLC_OUTPUT_SCRIPT_BANNER_H

#include "event/place.h"
#include "output/script/style.h"
#include "stage/pipeline.h"

typedef blc_status blc_format_maker(blc_stage **stage, const blc_options *options, blc_writer writer,
                                    blc_report *report);

/* The stage that `make` gives, with a header before its first output, and a last line if it ends well. */
blc_status blc_banner_new(blc_stage **stage, blc_format_maker *make, const blc_options *options,
                          blc_writer writer, blc_report *report);

/* The transactions that a script is made of. All zero is none. */
typedef struct blc_extent {
    uint64_t transactions, logs;
    bool more_logs; /* a folded transaction spans several, and does not tell how many */
    struct blc_extent_end {
        blc_log *log; /* a reference */
        uint64_t position;
        uint32_t time;
    } first, last; /* the start of the first and the end of the last, with their commit times */
} blc_extent;

void blc_extent_enter_log(blc_extent *extent, const blc_transaction_info *info);

BLC_INLINE void blc_extent_add(blc_extent *extent, const blc_transaction_info *info)
{
    if (BLC_UNLIKELY(info->log != extent->last.log))
        blc_extent_enter_log(extent, info);
    extent->transactions += info->folded ? info->folded : 1;
    extent->last.position = info->end_position;
    extent->last.time = info->commit_time;
}

void blc_extent_free(blc_extent *extent);

/* bin.000002:157 (2024-02-12T14:30:00Z) */
void blc_add_extent_end(blc_buffer *out, const struct blc_extent_end *end);

/* 12 transactions of 2 logs */
void blc_add_extent_counts(blc_buffer *out, const blc_extent *extent);

#define BLC_DISABLE_LOG_BIN "SET @binlogconv_log_bin=@@sql_log_bin, sql_log_bin=0"
#define BLC_RESTORE_LOG_BIN "SET sql_log_bin=IFNULL(@binlogconv_log_bin,@@sql_log_bin)+0"

#endif
