/* The fuzz targets. Each takes any bytes, and aborts if a promise is broken. */
#ifndef BLC_FUZZ_TARGETS_H
#define BLC_FUZZ_TARGETS_H

#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"

void fuzz_events(blc_bytes input);
void fuzz_text(blc_bytes input);
void fuzz_json(blc_bytes input);
void fuzz_ddl(blc_bytes input);
void fuzz_input(blc_bytes input);
void fuzz_keyring(blc_bytes input);
void fuzz_decrypt(blc_bytes input);

#define REQUIRE(condition)                                                                                   \
    ((condition) ? (void)0                                                                                   \
                 : ((void)fprintf(stderr, "%s:%d: broken: %s\n", __FILE__, __LINE__, #condition), abort()))

/* Converts a log or a text, under the options that `choice` stands for. */
void convert_and_check(blc_bytes input, uint8_t choice);

/* Whether `text` is UTF-8 without a control character, and so one line. */
bool is_printable(blc_bytes text);

/* A descriptor, at the start of a file in memory that holds `contents`. */
int memory_file(blc_bytes contents);

#endif
