#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cursor.h"

/* A hidden name is this, the id of its process, "-" and random digits. */
#define DRAFT_PREFIX ".binlogconv-"

blc_status blc_write_all(int fd, blc_bytes bytes, const char *path, blc_report *report)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t written = write(fd, bytes.data + done, bytes.size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN)
            (void)poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return blc_fail_errno(report, path, "write");
    }
    return BLC_OK;
}

blc_status blc_read_temporary(int fd, void *to, size_t size, uint64_t offset, blc_report *report)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(fd, (char *)to + done, size - done, (off_t)(offset + done));
        if (count > 0) {
            done += (size_t)count;
        } else if (count == 0 || errno != EINTR) {
            errno = count == 0 ? EIO : errno;
            return blc_fail_errno(report, blc_temporary_directory(), "read a temporary file");
        }
    }
    return BLC_OK;
}

const char *blc_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *blc_directory_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? strndup(path, slash == path ? 1 : (size_t)(slash - path)) : strdup(".");
}

/* A new string with an unused name beside `path`, or NULL. */
static char *hidden_name(const char *path)
{
    char *name;
    uint64_t noise;
    if (getrandom(&noise, sizeof noise, 0) != sizeof noise ||
        asprintf(&name, "%.*s" DRAFT_PREFIX "%d-%016" PRIx64, (int)(blc_base_name(path) - path), path,
                 getpid(), noise) < 0)
        return NULL;
    return name;
}

static int create_beside(blc_draft *draft, mode_t mode)
{
    char *directory = blc_directory_name(draft->path);
    if (!directory)
        return -1;
    /* Naming the file later goes through /proc. */
    int fd =
        access("/proc/self/fd", X_OK) == 0 ? open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode) : -1;
    free(directory);
    if (fd < 0 && (draft->temporary_path = hidden_name(draft->path)))
        fd = open(draft->temporary_path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    return fd;
}

int blc_named_descriptor(const char *path)
{
    uint64_t number;
    blc_cursor name = blc_cursor_over(blc_bytes_of(path));
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    if (strcmp(path, "/dev/stderr") == 0)
        return STDERR_FILENO;
    bool numbered = (BLC_ACCEPT(&name, "/dev/fd/") || BLC_ACCEPT(&name, "/proc/self/fd/")) &&
                    blc_cursor_number(&name, &number) && name.left == 0 && number <= INT_MAX;
    return numbered ? (int)number : -1;
}

bool blc_is_written_in_place(const char *path)
{
    struct stat old;
    return blc_named_descriptor(path) >= 0 || (stat(path, &old) == 0 && !S_ISREG(old.st_mode));
}

/* A descriptor is copied, not opened anew, which would start at the beginning of its file. */
static int open_in_place(const char *path)
{
    int named = blc_named_descriptor(path);
    return named >= 0 ? fcntl(named, F_DUPFD_CLOEXEC, 0) : open(path, O_WRONLY | O_CLOEXEC);
}

blc_status blc_draft_open(blc_draft *draft, const char *path, mode_t mode, blc_report *report)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    *draft = (blc_draft){.fd = -1, .in_place = blc_is_written_in_place(path)};
    /* Replace the file that a symbolic link leads to, not the link. */
    draft->path = exists && !draft->in_place ? realpath(path, NULL) : strdup(path);
    if (draft->path)
        draft->fd =
            draft->in_place ? open_in_place(path) : create_beside(draft, exists ? mode & old.st_mode : mode);
    if (draft->fd >= 0)
        return BLC_OK;
    blc_status status = blc_fail_errno(report, path, "create");
    blc_draft_discard(draft);
    return status;
}

/* Links a nameless file at its path if that is free, else under a hidden name, since only a rename can
 * replace a file. */
static bool link_draft(blc_draft *draft)
{
    char self[sizeof "/proc/self/fd/" + 11];
    (void)snprintf(self, sizeof self, "/proc/self/fd/%d", draft->fd);
    if (linkat(AT_FDCWD, self, AT_FDCWD, draft->path, AT_SYMLINK_FOLLOW) == 0)
        return true;
    return errno == EEXIST && (draft->temporary_path = hidden_name(draft->path)) &&
           linkat(AT_FDCWD, self, AT_FDCWD, draft->temporary_path, AT_SYMLINK_FOLLOW) == 0;
}

static bool name_draft(blc_draft *draft)
{
    return (draft->temporary_path || link_draft(draft)) &&
           (!draft->temporary_path || rename(draft->temporary_path, draft->path) == 0);
}

/* A directory that may only be written cannot be opened, and some file systems cannot sync one. */
blc_status blc_sync_name(const char *path, blc_report *report)
{
    char *directory = blc_directory_name(path);
    int fd = directory ? open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    bool done = (fd >= 0 && fsync(fd) == 0) || errno == EACCES || errno == EINVAL;
    blc_status status = done ? BLC_OK : blc_fail_errno(report, path, "sync its directory");
    if (fd >= 0)
        (void)close(fd);
    free(directory);
    return status;
}

static bool share_directory(const char *a, const char *b)
{
    return blc_bytes_equal((blc_bytes){(const uint8_t *)a, (size_t)(blc_base_name(a) - a)},
                           (blc_bytes){(const uint8_t *)b, (size_t)(blc_base_name(b) - b)});
}

/* With all writes under way first, and no new name in between, the syncs share one commit of the journal. */
blc_status blc_drafts_publish(blc_draft *drafts, size_t count, blc_report *report)
{
    blc_status status = BLC_OK;
    for (size_t i = 0; i < count; i++)
        (void)sync_file_range(drafts[i].fd, 0, 0, SYNC_FILE_RANGE_WRITE);
    for (size_t i = 0; i < count && status == BLC_OK; i++)
        if (!drafts[i].in_place && fdatasync(drafts[i].fd) != 0)
            status = blc_fail_errno(report, drafts[i].path, "write");
    for (size_t i = 0; i < count && status == BLC_OK; i++) {
        if (drafts[i].in_place)
            continue;
        if (!name_draft(&drafts[i]))
            status = blc_fail_errno(report, drafts[i].path, "create");
        else if (i + 1 == count || drafts[i + 1].in_place ||
                 !share_directory(drafts[i].path, drafts[i + 1].path))
            status = blc_sync_name(drafts[i].path, report);
    }
    for (size_t i = 0; i < count; i++)
        blc_draft_discard(&drafts[i]);
    return status;
}

blc_status blc_draft_publish(blc_draft *draft, blc_report *report)
{
    return blc_drafts_publish(draft, 1, report);
}

void blc_draft_discard(blc_draft *draft)
{
    if (!draft->path)
        return;
    if (draft->fd >= 0) {
        (void)close(draft->fd);
        if (draft->temporary_path)
            (void)unlink(draft->temporary_path);
    }
    free(draft->path);
    free(draft->temporary_path);
    *draft = (blc_draft){0};
}

static bool is_draft_of(const char *name, pid_t process)
{
    uint64_t owner;
    blc_cursor cursor = blc_cursor_over(blc_bytes_of(name));
    return BLC_ACCEPT(&cursor, DRAFT_PREFIX) && blc_cursor_number(&cursor, &owner) &&
           BLC_ACCEPT(&cursor, "-") && (process == BLC_ANY_PROCESS || owner == (uint64_t)process);
}

/* readdir allocates, which a signal handler must not. */
void blc_remove_drafts(const char *directory, pid_t process)
{
    _Alignas(struct dirent64) char items[4096];
    int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return;
    for (ssize_t size; (size = getdents64(fd, items, sizeof items)) > 0;) {
        for (const char *at = items; at < items + size; at += ((const struct dirent64 *)at)->d_reclen) {
            const char *name = at + offsetof(struct dirent64, d_name);
            if (is_draft_of(name, process))
                (void)unlinkat(fd, name, 0);
        }
    }
    (void)close(fd);
}

void blc_remove_drafts_beside(const char *path, pid_t process)
{
    char directory[PATH_MAX];
    size_t size = (size_t)(blc_base_name(path) - path);
    if (size + sizeof "." > sizeof directory)
        return;
    memcpy(directory, path, size);
    memcpy(directory + size, ".", sizeof ".");
    blc_remove_drafts(directory, process);
}

blc_status blc_read_file(const char *path, blc_buffer *contents, blc_report *report)
{
    char block[BUFSIZ];
    FILE *file = fopen(path, "re");
    if (!file)
        return blc_fail_errno(report, path, "open");
    for (size_t size; !contents->failed && (size = fread(block, 1, sizeof block, file)) > 0;)
        blc_buffer_add(contents, (blc_bytes){(const uint8_t *)block, size});
    (void)blc_buffer_text(contents);
    blc_status status =
        ferror(file) ? blc_fail_errno(report, path, "read") : blc_buffer_status(contents, report);
    (void)fclose(file);
    return status;
}

blc_status blc_write_file(const char *path, blc_bytes contents, mode_t mode, blc_report *report)
{
    blc_draft draft;
    BLC_TRY(blc_draft_open(&draft, path, mode, report));
    blc_status status = blc_write_all(draft.fd, contents, path, report);
    if (status == BLC_OK)
        return blc_draft_publish(&draft, report);
    blc_draft_discard(&draft);
    return status;
}

const char *blc_temporary_directory(void)
{
    const char *directory = secure_getenv("TMPDIR");
    return directory && *directory ? directory : "/tmp";
}

blc_status blc_temporary_file(int *fd, blc_report *report)
{
    char *path;
    if (asprintf(&path, "%s/binlogconv-XXXXXX", blc_temporary_directory()) < 0)
        return blc_fail_memory(report);
    *fd = mkostemp(path, O_CLOEXEC);
    blc_status status = *fd >= 0 && unlink(path) == 0
                            ? BLC_OK
                            : blc_fail_errno(report, blc_temporary_directory(), "create a temporary file");
    free(path);
    return status;
}
