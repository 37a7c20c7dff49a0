/* The text front end, and all that follows it. The input is a byte that chooses options, then the text. */
#include "targets.h"

void fuzz_text(blc_bytes input)
{
    if (input.size > 0)
        convert_and_check((blc_bytes){input.data + 1, input.size - 1}, input.data[0]);
}
