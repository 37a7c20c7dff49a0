#include "event/log.h"

#include "base/cursor.h"

blc_log *blc_log_new(const char *path, const char *name)
{
    blc_log *log = blc_object_new(sizeof *log, NULL);
    if (log && (log->path = blc_object_copy(log, blc_bytes_of(path))) &&
        (!name || (log->name = blc_object_copy(log, blc_bytes_of(name)))))
        return log;
    blc_release(log);
    return NULL;
}

void blc_log_set_server(blc_log *log, blc_bytes server_version)
{
    size_t size =
        server_version.size < BLC_SERVER_VERSION_SIZE ? server_version.size : BLC_SERVER_VERSION_SIZE;
    memcpy(log->server_version, server_version.data, size);
    log->server_version[size] = '\0';
    log->mariadb = strstr(log->server_version, "MariaDB") || strstr(log->server_version, "-maria-");

    blc_cursor cursor = blc_cursor_over(server_version);
    log->version = 0;
    for (int part = 0; part < 3; part++) {
        uint64_t number = 0;
        (void)blc_cursor_number(&cursor, &number);
        (void)BLC_ACCEPT(&cursor, ".");
        log->version = log->version * 100 + (uint32_t)(number < 99 ? number : 99);
    }
}
