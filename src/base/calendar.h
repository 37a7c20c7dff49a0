/* The proleptic Gregorian calendar in UTC, without the C library's locks and zone files. */
#ifndef BLC_BASE_CALENDAR_H
#define BLC_BASE_CALENDAR_H

#include <stdint.h>

typedef struct blc_civil {
    uint32_t year, month, day, hour, minute, second;
} blc_civil;

blc_civil blc_civil_from_epoch(uint32_t seconds);
int64_t blc_civil_to_epoch(blc_civil civil);

enum { BLC_ISO_TIME_SIZE = 20 };

/* 2024-02-12T14:30:00Z, without a NUL. It may write BLC_NUMBER_SIZE bytes. */
char *blc_put_iso_time(char *to, uint32_t seconds);

#endif
