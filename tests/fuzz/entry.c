/* What libFuzzer calls. It is compiled once for each FUZZ_TARGET. */
#include "targets.h"

#ifndef FUZZ_TARGET
#define FUZZ_TARGET fuzz_events
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FUZZ_TARGET((blc_bytes){data, size});
    return 0;
}
