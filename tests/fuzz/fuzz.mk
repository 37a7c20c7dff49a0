# Builds the fuzz targets with clang, apart from the ordinary objects. `make fuzz` gives it its variables.
FUZZ_CC ?= clang
flags := -std=c11 -pthread -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all $(includes)
objects := $(patsubst %.c,fuzz-build/%.o,$(filter %.c,$(sources)))

fuzz-build/fuzz-%: $(srcdir)/tests/fuzz/entry.c $(objects)
	$(FUZZ_CC) $(flags) -fsanitize=fuzzer -DFUZZ_TARGET=fuzz_$* -o $@ $^ $(libraries)

fuzz-build/%.o: $(srcdir)/%.c
	mkdir -p $(@D)
	$(FUZZ_CC) $(flags) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

.SECONDARY:
-include $(objects:.o=.d)
