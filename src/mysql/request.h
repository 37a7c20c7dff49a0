/* Asking a server for its binary log. */
#ifndef BLC_MYSQL_REQUEST_H
#define BLC_MYSQL_REQUEST_H

#include "mysql/server.h"

enum { BLC_HEARTBEAT_MS = 100, BLC_FIRST_POSITION = 4 };

/* From `start.gtids` if `by_gtid`, else from its position, which has 32 bits. With `until_end` the stream
 * ends with the logs. */
blc_status blc_request_log(blc_server *server, blc_point start, bool by_gtid, uint32_t server_id,
                           bool until_end);

#endif
