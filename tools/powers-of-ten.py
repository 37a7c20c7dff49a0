#!/usr/bin/env python3
"""Print src/base/powers.h, the table that src/base/shortest.c multiplies by."""

from fractions import Fraction
from math import ceil

FIRST, LAST = -292, 324


def significand(exponent):
    """10**exponent, scaled by a power of two into [2**127, 2**128) and rounded up."""
    power = Fraction(10) ** exponent
    power *= Fraction(2) ** (128 - power.numerator.bit_length() + power.denominator.bit_length())
    return ceil(power / 2 if power >= 2**128 else power)


def main():
    entries = ["{0x%016x, 0x%016x}," % divmod(significand(k), 2**64) for k in range(FIRST, LAST + 1)]
    rows = "\n".join("    " + " ".join(entries[at:at + 2]) for at in range(0, len(entries), 2))
    print(f"""/* Written by tools/powers-of-ten.py: the first 128 bits of each power of ten, rounded up. */
#ifndef BLC_BASE_POWERS_H
#define BLC_BASE_POWERS_H

#include <stdint.h>

enum {{ BLC_FIRST_POWER = {FIRST} }};

static const uint64_t blc_wide_powers[][2] = {{
{rows}
}};

#endif""")


if __name__ == "__main__":
    main()
