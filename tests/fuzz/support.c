#include <dirent.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/utf8.h"
#include "targets.h"

bool is_printable(blc_bytes text)
{
    for (size_t at = 0, length; at < text.size; at += length)
        if (!(length = blc_utf8_length(text.data + at, text.size - at)) ||
            blc_utf8_is_control(text.data + at))
            return false;
    return true;
}

int memory_file(blc_bytes contents)
{
    blc_report report = {0};
    int fd = memfd_create("fuzz", MFD_CLOEXEC);
    REQUIRE(fd >= 0 && blc_write_all(fd, contents, "memory", &report) == BLC_OK &&
            lseek(fd, 0, SEEK_SET) == 0);
    return fd;
}

/* The low four bits of a choice pick a line. */
static const char *const option_sets[16][5][2] = {
    {{"format", "osp"}},
    {{"format", "sql"}},
    {{"format", "json"}},
    {{"format", "th2"}},
    {{"format", "summary"}},
    {{"format", "summary-json"}},
    {{"format", "sql"}, {"undo"}},
    {{"format", "sql"}, {"undo"}, {"allow", "incomplete-undo,lossy"}},
    {{"format", "sql"}, {"rows", "binlog"}, {"check-rows"}},
    {{"format", "sql"}, {"annotate"}, {"check-rows"}, {"keep-gtids"}},
    {{"format", "osp"}, {"merge", "3"}, {"annotate"}},
    {{"format", "sql"}, {"compact"}, {"rewrite-db", "d->e"}, {"database", "d"}},
    {{"format", "sql"}, {"table", ".*[a-m]"}, {"stop-before", "DROP"}},
    {{"format", "json"}, {"where", "id=1"}, {"omit-column", ".*\\.[n-z].*"}},
    {{"format", "sql"}, {"start-position", "500"}, {"exclude-gtids", "0-1-3"}},
    {{"format", "osp"}, {"rows", "sql"}, {"operation", "update,statement"}},
};

enum { OPTION_SET = 15, ALLOW_DAMAGE = 16, ALSO_IN_PIECES = 32 };

/* For the files of LOAD DATA. */
static char load_folder[256];

static void remove_load_files(void)
{
    DIR *folder = opendir(load_folder);
    REQUIRE(folder);
    for (const struct dirent *entry; (entry = readdir(folder));)
        (void)unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}

static void remove_load_folder(void)
{
    (void)rmdir(load_folder);
}

static const char *make_load_folder(void)
{
    if (!load_folder[0]) {
        (void)snprintf(load_folder, sizeof load_folder, "%s/fuzz-XXXXXX", blc_temporary_directory());
        REQUIRE(mkdtemp(load_folder) && atexit(remove_load_folder) == 0);
    }
    return load_folder;
}

static blc_status collect(void *context, const void *bytes, size_t size)
{
    blc_buffer_add(context, (blc_bytes){bytes, size});
    return BLC_OK;
}

static void check_note(void *context, bool warning, const char *message)
{
    (void)context, (void)warning;
    REQUIRE(is_printable(blc_bytes_of(message)));
}

static blc_status convert(blc_bytes input, uint8_t choice, size_t piece, blc_buffer *output)
{
    blc_run *run = blc_run_new();
    REQUIRE(run && blc_run_set(run, "jobs", "1") == BLC_OK);
    REQUIRE(blc_run_set(run, "local-load", make_load_folder()) == BLC_OK);
    for (const char *const(*option)[2] = option_sets[choice & OPTION_SET]; (*option)[0]; option++)
        REQUIRE(blc_run_set(run, (*option)[0], (*option)[1]) == BLC_OK);
    if (choice & ALLOW_DAMAGE)
        REQUIRE(blc_run_set(run, "allow", "gaps,truncated,lossy") == BLC_OK);
    blc_run_on_note(run, check_note, NULL);
    blc_run_write_to(run, collect, output);

    blc_status status = blc_run_push_start(run, "bin.000001");
    for (size_t at = 0; status == BLC_OK && at < input.size; at += piece)
        status = blc_run_push(run, input.data + at, piece < input.size - at ? piece : input.size - at);
    if (status == BLC_OK)
        (void)blc_run_push_end(run);
    status = blc_run_finish(run);
    blc_bytes message = blc_bytes_of(blc_run_error(run));
    REQUIRE(status == BLC_OK || status == BLC_USAGE || status >= BLC_TRUNCATED);
    REQUIRE(status == BLC_OK || (message.size > 0 && is_printable(message)));
    blc_run_free(run);
    if (blc_bytes_contain(input, BLC_LITERAL("LOAD")) ||
        blc_bytes_contain(blc_buffer_bytes(output), blc_bytes_of(load_folder)))
        remove_load_files();
    return status;
}

void convert_and_check(blc_bytes input, uint8_t choice)
{
    blc_buffer whole = {0}, pieces = {0};
    blc_status status = convert(input, choice, input.size, &whole);
    blc_bytes output = blc_buffer_bytes(&whole);
    const char *format = option_sets[choice & OPTION_SET][0][1];
    REQUIRE(strcmp(format, "osp") == 0 || strcmp(format, "sql") == 0 || blc_is_utf8(output));

    /* The files of LOAD DATA get new names each time. */
    if (choice & ALSO_IN_PIECES && !blc_bytes_contain(output, blc_bytes_of(load_folder))) {
        REQUIRE(convert(input, choice, 1 + input.size % 97, &pieces) == status);
        REQUIRE(blc_bytes_equal(output, blc_buffer_bytes(&pieces)));
    }
    blc_buffer_free(&whole);
    blc_buffer_free(&pieces);
}
