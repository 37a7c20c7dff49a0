ACLOCAL_AMFLAGS = -I m4

include src/sources.am
include tests/tests.am

AM_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -iquote $(srcdir)/src \
	$(PCRE2_CFLAGS) $(ZSTD_CFLAGS) $(ISAL_CFLAGS) $(ARCHIVE_CFLAGS) $(LZMA_CFLAGS) $(CRYPTO_CFLAGS) \
	$(MARIADB_CFLAGS) $(RELAY_CFLAGS)
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden $(WARNING_CFLAGS)

# Everything but the programs. They link it statically, so each is a real executable in the build tree.
noinst_LTLIBRARIES = libcore.la
libcore_la_LIBADD = $(PCRE2_LIBS) $(ZSTD_LIBS) $(ISAL_LIBS) $(ARCHIVE_LIBS) $(LZMA_LIBS) $(BZ2_LIBS) \
	$(CRYPTO_LIBS) -lm
libcore_la_SOURCES = src/binlogconv.h $(core_sources)

# Only what a public header marks BLC_API is visible. The numbers are libtool's current:revision:age.
LIBRARY_LDFLAGS = -version-info 2:0:1 -no-undefined
lib_LTLIBRARIES = libbinlogconv.la
libbinlogconv_la_SOURCES =
libbinlogconv_la_LIBADD = libcore.la
libbinlogconv_la_LDFLAGS = $(LIBRARY_LDFLAGS)
include_HEADERS = src/binlogconv.h
pkgconfig_DATA = binlogconv.pc
dist_man_MANS = man/binlogconv.1 man/libbinlogconv.3

bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
fishcompletiondir = $(datadir)/fish/vendor_completions.d
dist_bashcompletion_DATA = completions/binlogconv
dist_zshcompletion_DATA = completions/_binlogconv
dist_fishcompletion_DATA = completions/binlogconv.fish

bin_PROGRAMS = binlogconv
binlogconv_LDADD = libcore.la
binlogconv_SOURCES = $(cli_sources)

# Installed as sources; built here so that they keep building.
noinst_PROGRAMS = examples/count-rows examples/follow-table
examples_count_rows_CPPFLAGS = -I$(srcdir)/src
examples_count_rows_LDADD = libcore.la
examples_follow_table_CPPFLAGS = -I$(srcdir)/src
examples_follow_table_LDADD = libcore.la

# The only code that links a network library.
if RELAY
noinst_LTLIBRARIES += liblive.la
liblive_la_LIBADD = $(MARIADB_LIBS)
liblive_la_SOURCES = src/binlogconv-live.h $(live_sources)

# It holds all of libbinlogconv too, and a client links it instead.
lib_LTLIBRARIES += libbinlogconv-live.la
libbinlogconv_live_la_SOURCES =
libbinlogconv_live_la_LIBADD = liblive.la libcore.la
libbinlogconv_live_la_LDFLAGS = $(LIBRARY_LDFLAGS)
include_HEADERS += src/binlogconv-live.h
pkgconfig_DATA += binlogconv-live.pc
dist_man_MANS += man/binlogconv-relay.1

bin_PROGRAMS += binlogconv-relay
binlogconv_relay_LDADD = liblive.la libcore.la $(RELAY_LIBS) -lmsgpuck
binlogconv_relay_SOURCES = $(relay_sources)
endif

check-relay: all
	@$(AM_TESTS_ENVIRONMENT) FLAVORS='$(FLAVORS)' $(srcdir)/tests/relay/run

# Tests that need no server.
LDADD = libcore.la $(CMOCKA_LIBS)
check_PROGRAMS = $(unit_tests)

tests_unit_test_th2_batch_SOURCES = tests/unit/test_th2_batch.c src/relay/th2/batch.c

tests_unit_test_faults_LDFLAGS = \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray,--wrap=strdup,--wrap=strndup,--wrap=write

TESTS = $(check_PROGRAMS) $(cli_tests)
TEST_EXTENSIONS = .py
PY_LOG_COMPILER = python3
AM_TESTS_ENVIRONMENT = export abs_top_srcdir='$(abs_top_srcdir)' abs_top_builddir='$(abs_top_builddir)' \
	PYTHONDONTWRITEBYTECODE=1;

# Tests on real servers, and the benchmark. Their folders and testdata/ are distributed whole.
check-replay: all
	@$(AM_TESTS_ENVIRONMENT) FLAVORS='$(FLAVORS)' SEEDS='$(SEEDS)' $(srcdir)/tests/replay/run

bench: all
	@$(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/bench/bench.py $(BENCH_FLAGS)

# Fuzzing, with clang: make fuzz [FUZZ_TARGETS='json ddl'] [FUZZ_SECONDS=60]. `make check` replays a small corpus.
FUZZ_TARGETS = events text json ddl input keyring decrypt
FUZZ_SECONDS = 600
check_PROGRAMS += tests/fuzz/replay
tests_fuzz_replay_SOURCES = tests/fuzz/replay.c $(fuzz_sources)

fuzzers: config.h
	@$(MAKE) -s -f $(srcdir)/tests/fuzz/fuzz.mk srcdir='$(srcdir)' libraries='$(libcore_la_LIBADD) $(LIBS)' \
		includes='$(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS)' sources='$(libcore_la_SOURCES) $(fuzz_sources)' \
		$$(printf 'fuzz-build/fuzz-%s ' $(FUZZ_TARGETS))

fuzz: fuzzers
	@for target in $(FUZZ_TARGETS); do $(srcdir)/tests/fuzz/run $$target $(FUZZ_SECONDS) || exit; done

clean-local:
	rm -rf fuzz-build

.PHONY: fuzz fuzzers

# How .ci/run has clang-tidy read the sources.
tidy-flags:
	@echo -std=c11 $(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) -idirafter $(srcdir)/src

# Debian packages, built from the release archive, in deb/.
if !RELAY
DEB_PROFILES = ,pkg.binlogconv.norelay
endif
deb: dist
	rm -rf deb && mkdir deb && tar -xzf $(distdir).tar.gz -C deb
	cd deb/$(distdir) && unset MAKEFLAGS MAKELEVEL && DEB_BUILD_OPTIONS="nocheck $$DEB_BUILD_OPTIONS" \
		dpkg-buildpackage --build=binary --no-sign --build-profiles=nocheck$(DEB_PROFILES)
	rm -rf deb/$(distdir)

check-install: all deb
	@$(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/install/run $(distdir).tar.gz deb

distclean-local:
	rm -rf deb

.PHONY: deb check-install

dist-hook:
	find $(distdir) -name __pycache__ -prune -exec rm -r {} +

.PHONY: check-relay check-replay bench tidy-flags

EXTRA_DIST = $(cli_tests) $(cli_helpers) $(unit_headers) \
	CONTRIBUTING.md \
	LICENSE \
	README.md \
	bootstrap \
	debian \
	examples/relay \
	tests/install \
	tools/check-helpers \
	tools/make-completions \
	docs \
	testdata \
	tests/bench \
	tests/relay \
	tests/fuzz/corpus \
	tests/fuzz/entry.c \
	tests/fuzz/fuzz.mk \
	tests/fuzz/run \
	tests/fuzz/seeds.py \
	tests/replay \
	tools/make-charset-tables \
	tools/powers-of-ten.py \
	$(END)
