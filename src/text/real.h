/* Reading the floating-point numbers that mysqlbinlog prints. */
#ifndef BLC_TEXT_REAL_H
#define BLC_TEXT_REAL_H

#include "base/bytes.h"

/* The double nearest to `text`, whatever the locale. False unless all of it is a finite decimal number. */
bool blc_read_double(blc_bytes text, double *value);

#endif
