ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -iquote $(srcdir)/src \
	$(PCRE2_CFLAGS) $(ZSTD_CFLAGS) $(ISAL_CFLAGS) $(ARCHIVE_CFLAGS) $(LZMA_CFLAGS) \
	$(MARIADB_CFLAGS) $(RELAY_CFLAGS)
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden $(WARNING_CFLAGS)

# Everything but the programs. They link it statically, so each is a real executable in the build tree.
noinst_LTLIBRARIES = libcore.la
libcore_la_LIBADD = $(PCRE2_LIBS) $(ZSTD_LIBS) $(ISAL_LIBS) $(ARCHIVE_LIBS) $(LZMA_LIBS) $(BZ2_LIBS) -lm
libcore_la_SOURCES = src/binlogconv.h

# src/base
libcore_la_SOURCES += \
	src/base/checksum.h \
	src/base/base64.c \
	src/base/buffer.c \
	src/base/buffer.h \
	src/base/bytes.h \
	src/base/calendar.c \
	src/base/calendar.h \
	src/base/crc32.c \
	src/base/crc32.h \
	src/base/cursor.h \
	src/base/digits.h \
	src/base/encoding.h \
	src/base/file.c \
	src/base/file.h \
	src/base/hash.h \
	src/base/hex.c \
	src/base/idle.h \
	src/base/inflate.c \
	src/base/inflate.h \
	src/base/limits.h \
	src/base/number.c \
	src/base/number.h \
	src/base/object.c \
	src/base/object.h \
	src/base/pattern.c \
	src/base/pattern.h \
	src/base/powers.h \
	src/base/report.c \
	src/base/report.h \
	src/base/scan.c \
	src/base/scan.h \
	src/base/scan_blocks.h \
	src/base/shortest.c \
	src/base/utf8.c \
	src/base/utf8.h \
	src/base/vector.h \
	$(END)

# src/options
libcore_la_SOURCES += \
	src/options/table.c \
	src/options/options.h \
	$(END)

# src/sql
libcore_la_SOURCES += \
	src/sql/charset.c \
	src/sql/charset.h \
	src/sql/code_pages.inc \
	src/sql/collations.inc \
	src/sql/literal.c \
	src/sql/literal.h \
	src/sql/statement.c \
	src/sql/statement.h \
	src/sql/token.c \
	src/sql/token.h \
	src/sql/transcode.c \
	src/sql/transcode.h \
	$(END)

# src/event
libcore_la_SOURCES += \
	src/event/context.c \
	src/event/context.h \
	src/event/event.h \
	src/event/front.h \
	src/event/gtid.c \
	src/event/gtid.h \
	src/event/link.c \
	src/event/link.h \
	src/event/list.h \
	src/event/log.c \
	src/event/log.h \
	src/event/log_name.c \
	src/event/log_name.h \
	src/event/rows.c \
	src/event/rows.h \
	src/event/session.c \
	src/event/session.h \
	src/event/spool.c \
	src/event/spool.h \
	src/event/table.c \
	src/event/table.h \
	src/event/transaction.h \
	$(END)

# src/value
libcore_la_SOURCES += \
	src/value/decimal.c \
	src/value/json.c \
	src/value/json.h \
	src/value/json_binary.h \
	src/value/json_diff.c \
	src/value/json_string.c \
	src/value/json_string.h \
	src/value/scalar.c \
	src/value/scalar.h \
	src/value/temporal.c \
	$(END)

# src/input
libcore_la_SOURCES += \
	src/input/survey.c \
	src/input/blocks.c \
	src/input/blocks.h \
	src/input/codec.c \
	src/input/codec.h \
	src/input/content.c \
	src/input/content.h \
	src/input/decompress.c \
	src/input/decompress.h \
	src/input/expand.c \
	src/input/expand.h \
	src/input/input.c \
	src/input/listing.c \
	src/input/listing.h \
	src/input/stream.c \
	src/input/stream.h \
	src/input/tar.c \
	src/input/tar.h \
	src/input/input.h \
	$(END)

# src/binary
libcore_la_SOURCES += \
	src/binary/decoder.c \
	src/binary/decoder.h \
	src/binary/description.c \
	src/binary/encode.c \
	src/binary/encode.h \
	src/binary/format.h \
	src/binary/gtid.c \
	src/binary/metadata.c \
	src/binary/payload.c \
	src/binary/reader.c \
	src/binary/reader.h \
	src/binary/rows.c \
	src/binary/state.h \
	src/binary/statement.c \
	src/binary/status.c \
	src/binary/status.h \
	src/binary/table_cache.c \
	src/binary/table_cache.h \
	src/binary/table_map.c \
	src/binary/table_map.h \
	$(END)

# src/text
libcore_la_SOURCES += \
	src/text/assembler.c \
	src/text/assembler.h \
	src/text/commands.c \
	src/text/commands.h \
	src/text/echo.h \
	src/text/header.c \
	src/text/header.h \
	src/text/images.c \
	src/text/images.h \
	src/text/json_text.c \
	src/text/json_text.h \
	src/text/layouts.c \
	src/text/layouts.h \
	src/text/lexer.c \
	src/text/lexer.h \
	src/text/logs.c \
	src/text/logs.h \
	src/text/margins.c \
	src/text/reader.c \
	src/text/reader.h \
	src/text/real.c \
	src/text/real.h \
	src/text/row_events.c \
	src/text/row_events.h \
	src/text/shown.c \
	src/text/shown.h \
	src/text/shown_row.c \
	src/text/shown_row.h \
	src/text/statements.c \
	src/text/stored.c \
	src/text/stored.h \
	src/text/verbose.c \
	src/text/verbose.h \
	$(END)

# src/schema
libcore_la_SOURCES += \
	src/schema/alter.c \
	src/schema/alter.h \
	src/schema/alter_read.c \
	src/schema/bind.c \
	src/schema/change.c \
	src/schema/command.c \
	src/schema/command.h \
	src/schema/create.c \
	src/schema/ddl.c \
	src/schema/ddl.h \
	src/schema/definition.c \
	src/schema/definition.h \
	src/schema/dependents.c \
	src/schema/entries.c \
	src/schema/field.c \
	src/schema/load.c \
	src/schema/match.c \
	src/schema/match.h \
	src/schema/moment.c \
	src/schema/moment.h \
	src/schema/name.c \
	src/schema/name.h \
	src/schema/print.c \
	src/schema/saved.c \
	src/schema/splitter.c \
	src/schema/splitter.h \
	src/schema/state.h \
	src/schema/store.c \
	src/schema/store.h \
	src/schema/catalog.c \
	src/schema/catalog.h \
	$(END)

# src/group
libcore_la_SOURCES += \
	src/group/branches.c \
	src/group/branches.h \
	src/group/grouper.c \
	src/group/grouper.h \
	src/group/savepoints.c \
	src/group/savepoints.h \
	$(END)

# src/select
libcore_la_SOURCES += \
	src/select/accident.c \
	src/select/chain.h \
	src/select/changes.c \
	src/select/comparand.c \
	src/select/comparand.h \
	src/select/continuity.c \
	src/select/dictionary.c \
	src/select/dictionary.h \
	src/select/moment.c \
	src/select/moment.h \
	src/select/names.c \
	src/select/names.h \
	src/select/omit.c \
	src/select/omit.h \
	src/select/patterns.c \
	src/select/patterns.h \
	src/select/positions.c \
	src/select/queue.c \
	src/select/queue.h \
	src/select/range.c \
	src/select/rename.c \
	src/select/rename.h \
	src/select/resume.c \
	src/select/select.c \
	src/select/select.h \
	src/select/tables.c \
	src/select/tables.h \
	src/select/where.c \
	src/select/where.h \
	$(END)

# src/output
libcore_la_SOURCES += \
	src/output/format.c \
	src/output/annotate.c \
	src/output/annotate.h \
	src/output/checks.c \
	src/output/checks.h \
	src/output/load_files.c \
	src/output/load_files.h \
	src/output/pipeline.c \
	src/output/row_statements.c \
	src/output/row_statements.h \
	src/output/row_values.c \
	src/output/row_values.h \
	src/output/script.c \
	src/output/script.h \
	src/output/script_render.c \
	src/output/script_render.h \
	src/output/script_state.h \
	src/output/script_statements.c \
	src/output/settings.c \
	src/output/settings.h \
	src/output/statement.c \
	src/output/statement.h \
	src/output/style.h \
	src/output/table_plan.c \
	src/output/table_plan.h \
	src/output/table_records.c \
	src/output/table_records.h \
	src/output/format.h \
	src/output/activity.c \
	src/output/activity.h \
	src/output/json_lines.c \
	src/output/json_rows.c \
	src/output/json_rows.h \
	src/output/lines.c \
	src/output/lines.h \
	src/output/summary.c \
	src/output/summary.h \
	src/output/summary_json.c \
	src/output/summary_screen.c \
	src/output/target.c \
	src/output/target.h \
	src/output/th2_lines.c \
	src/output/th2_message.c \
	src/output/th2_message.h \
	src/output/pipeline.h \
	src/output/undo.c \
	src/output/undo.h \
	src/output/undo_frame.c \
	src/output/undo_frame.h \
	src/output/undo_review.c \
	src/output/undo_review.h \
	src/output/undo_rows.c \
	src/output/undo_rows.h \
	src/output/undo_table.c \
	src/output/undo_table.h \
	$(END)

# src/run
libcore_la_SOURCES += \
	src/run/ledger.c \
	src/run/ledger.h \
	src/run/output_dir.c \
	src/run/output_dir.h \
	src/run/output_names.c \
	src/run/output_names.h \
	src/run/callbacks.c \
	src/run/callbacks.h \
	src/run/change.c \
	src/run/change.h \
	src/run/checkpoint.c \
	src/run/checkpoint.h \
	src/run/feeder.c \
	src/run/feeder.h \
	src/run/losses.c \
	src/run/losses.h \
	src/run/run.c \
	src/run/run.h \
	src/run/setup.c \
	src/run/state_file.c \
	src/run/state_file.h \
	$(END)

# Only what a public header marks BLC_API is visible. The numbers are libtool's current:revision:age.
LIBRARY_LDFLAGS = -version-info 1:0:0 -no-undefined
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
binlogconv_SOURCES = \
	src/cli/arguments.c \
	src/cli/arguments.h \
	src/cli/main.c \
	src/cli/progress.c \
	src/cli/progress.h \
	src/cli/signals.c \
	src/cli/signals.h \
	$(END)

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
liblive_la_SOURCES = \
	src/binlogconv-live.h \
	src/live/follow.c \
	src/live/live.h \
	src/live/login.c \
	src/live/login.h \
	src/live/request.c \
	src/live/request.h \
	src/live/server.c \
	src/live/server.h \
	src/live/start.c \
	$(END)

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
binlogconv_relay_SOURCES = \
	src/relay/arguments.c \
	src/relay/first_load.c \
	src/relay/first_load.h \
	src/relay/iproto.c \
	src/relay/iproto.h \
	src/relay/main.c \
	src/relay/monitor.c \
	src/relay/monitor.h \
	src/relay/native_replica.c \
	src/relay/native_replica.h \
	src/relay/rabbit.c \
	src/relay/rabbit.h \
	src/relay/relay.c \
	src/relay/relay.h \
	src/relay/replica_sink.c \
	src/relay/restart_point.c \
	src/relay/restart_point.h \
	src/relay/stdout_sink.c \
	src/relay/tarantool_config.c \
	src/relay/tarantool_config.h \
	src/relay/tarantool_sink.c \
	src/relay/th2_batch.c \
	src/relay/th2_batch.h \
	src/relay/th2_config.c \
	src/relay/th2_config.h \
	src/relay/th2_sink.c \
	src/relay/tuples.c \
	src/relay/tuples.h \
	$(END)
endif

check-relay: all
	@$(AM_TESTS_ENVIRONMENT) FLAVORS='$(FLAVORS)' $(srcdir)/tests/relay/run

# Tests that need no server.
LDADD = libcore.la $(CMOCKA_LIBS)
check_PROGRAMS = \
	tests/unit/test_library \
	tests/unit/test_th2_batch \
	tests/unit/test_charset \
	tests/unit/test_catalog \
	tests/unit/test_damage \
	tests/unit/test_encoding \
	tests/unit/test_faults \
	tests/unit/test_gtid \
	tests/unit/test_json \
	tests/unit/test_number \
	tests/unit/test_scalar \
	tests/unit/test_scan \
	tests/unit/test_spool \
	tests/unit/test_text \
	tests/unit/test_token \
	$(END)

tests_unit_test_th2_batch_SOURCES = tests/unit/test_th2_batch.c src/relay/th2_batch.c

tests_unit_test_faults_LDFLAGS = \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray,--wrap=strdup,--wrap=strndup,--wrap=write

cli_tests = \
	tests/cli/test_archives.py \
	tests/cli/test_option_lists.py \
	tests/cli/test_continuity.py \
	tests/cli/test_output_dir.py \
	tests/cli/test_progress.py \
	tests/cli/test_schema.py \
	tests/cli/test_script.py \
	tests/cli/test_select.py \
	tests/cli/test_usage.py \
	tests/cli/test_damage.py \
	tests/cli/test_json.py \
	tests/cli/test_limits.py \
	tests/cli/test_summary.py \
	tests/cli/test_text.py \
	tests/cli/test_undo.py \
	$(END)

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
FUZZ_TARGETS = events text json ddl input
FUZZ_SECONDS = 600
fuzz_sources = \
	tests/fuzz/ddl.c \
	tests/fuzz/events.c \
	tests/fuzz/input.c \
	tests/fuzz/json.c \
	tests/fuzz/support.c \
	tests/fuzz/targets.h \
	tests/fuzz/text.c \
	$(END)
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

check-install: deb
	@$(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/install/run $(distdir).tar.gz deb

distclean-local:
	rm -rf deb

.PHONY: deb check-install

dist-hook:
	find $(distdir) -name __pycache__ -prune -exec rm -r {} +

.PHONY: check-relay check-replay bench tidy-flags

EXTRA_DIST = $(cli_tests) \
	CONTRIBUTING.md \
	LICENSE \
	README.md \
	bootstrap \
	debian \
	examples/relay \
	tests/install \
	tools/make-completions \
	docs \
	testdata \
	tests/bench \
	tests/cli/harness.py \
	tests/relay \
	tests/fuzz/corpus \
	tests/fuzz/entry.c \
	tests/fuzz/fuzz.mk \
	tests/fuzz/run \
	tests/fuzz/seeds.py \
	tests/replay \
	tools/make-charset-tables \
	tests/unit/conversion.h \
	tests/unit/seeded.h \
	tools/powers-of-ten.py \
	$(END)
