#include "relay/replica/native_replica.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* The log of a parked replica. On MariaDB a dot and its own Using_Gtid follow. */
#define PARKED_LOG "taken-over-by-binlogconv-relay"

enum { MYSQL_NEW_WORDS = 80023, FIRST_POSITION = 4 };

static bool has_new_words(const blc_server *server)
{
    return !server->mariadb && server->version >= MYSQL_NEW_WORDS;
}

static bool is_set(const char *value)
{
    return value[0] != '\0' && strcmp(value, "0") != 0;
}

static bool has_filter(const blc_server *target)
{
    for (unsigned i = 0; i < mysql_num_fields(target->result); i++)
        if (strncmp(mysql_fetch_field_direct(target->result, i)->name, "Replicate_", strlen("Replicate_")) ==
                0 &&
            is_set(blc_server_field(target, i)))
            return true;
    return false;
}

static const char *find_hazard(const blc_server *target)
{
    if (!target->row)
        return "the target is no replica";
    if (mysql_num_rows(target->result) > 1 ||
        is_set(blc_server_named(target, "Channel_Name", "Connection_name")))
        return "the target has named or several replication channels";
    if (is_set(blc_server_named(target, "Last_SQL_Errno", NULL)))
        return "the native replica has stopped on an error, and may have applied transactions past its "
               "position";
    if (is_set(blc_server_named(target, "SQL_Delay", NULL)))
        return "the native replica is delayed";
    return has_filter(target) ? "the native replica has filters" : NULL;
}

blc_status native_replica_look(native_replica *self)
{
    blc_server *target = self->target;
    BLC_TRY(blc_server_query(target, target->mariadb         ? "SHOW ALL SLAVES STATUS"
                                     : has_new_words(target) ? "SHOW REPLICA STATUS"
                                                             : "SHOW SLAVE STATUS"));
    self->configured = target->row != NULL;
    self->hazard = find_hazard(target);
    const char *next_log = blc_server_named(target, "Master_Log_File", "Source_Log_File");
    const char *gtid_source = blc_server_named(target, "Using_Gtid", NULL);
    /* MariaDB keeps the name when it is set to go by GTID again. */
    self->parked = strncmp(next_log, PARKED_LOG, strlen(PARKED_LOG)) == 0 && !strstr(gtid_source, "_Pos");
    (void)snprintf(self->gtid_source, sizeof self->gtid_source, "%s",
                   self->parked && strchr(next_log, '.') ? strchr(next_log, '.') + 1 : gtid_source);
    self->by_gtid = target->mariadb ? self->configured && strcmp(self->gtid_source, "No") != 0
                                    : is_set(blc_server_named(target, "Auto_Position", NULL));
    self->source_id = strtoull(blc_server_named(target, "Master_Server_Id", "Source_Server_Id"), NULL, 10);
    self->position =
        strtoull(blc_server_named(target, "Exec_Master_Log_Pos", "Exec_Source_Log_Pos"), NULL, 10);
    self->log_name.size = self->gtids.size = 0;
    blc_buffer_add_text(&self->log_name,
                        blc_server_named(target, "Relay_Master_Log_File", "Relay_Source_Log_File"));
    for (self->running = 0; target->row; blc_server_next_row(target)) {
        if (strcmp(blc_server_named(target, "Slave_IO_Running", "Replica_IO_Running"), "No") != 0)
            self->running |= NATIVE_RECEIVER;
        if (strcmp(blc_server_named(target, "Slave_SQL_Running", "Replica_SQL_Running"), "No") != 0)
            self->running |= NATIVE_APPLIER;
    }
    if (self->by_gtid) {
        BLC_TRY(blc_server_query(target, target->mariadb ? "SELECT @@global.gtid_slave_pos"
                                                         : "SELECT @@global.gtid_executed"));
        blc_buffer_add_text(&self->gtids, blc_server_field(target, 0));
    }
    return self->log_name.failed || self->gtids.failed ? blc_fail_memory(target->report) : BLC_OK;
}

static blc_status refuse(const native_replica *self, const char *why)
{
    return blc_fail(self->target->report, BLC_REFUSED, "cannot take over: %s", why);
}

blc_status native_replica_check(native_replica *self, const blc_login *login)
{
    if (self->hazard)
        return refuse(self, self->hazard);
    blc_server source = {.role = "source", .report = self->target->report};
    blc_status status = blc_server_connect(&source, login, 0);
    if (status == BLC_OK && (status = blc_server_query(&source, "SELECT @@server_id")) == BLC_OK &&
        self->source_id != 0 && strtoull(blc_server_field(&source, 0), NULL, 10) != self->source_id)
        status = refuse(self, "the native replica follows another server than --source");
    blc_server_close(&source);
    return status;
}

blc_status native_replica_stop(native_replica *self)
{
    BLC_TRY(blc_server_query(self->target, has_new_words(self->target) ? "STOP REPLICA" : "STOP SLAVE"));
    return native_replica_look(self);
}

blc_status native_replica_start(native_replica *self, unsigned threads)
{
    blc_buffer sql = {0};
    blc_buffer_printf(&sql, "START %s%s", has_new_words(self->target) ? "REPLICA" : "SLAVE",
                      threads == NATIVE_RECEIVER  ? " IO_THREAD"
                      : threads == NATIVE_APPLIER ? " SQL_THREAD"
                                                  : "");
    return blc_server_run_buffer(self->target, &sql);
}

blc_status native_replica_take_over(native_replica *self, blc_point *applied)
{
    BLC_TRY(native_replica_stop(self));
    BLC_TRY(blc_server_query(self->target, "XA RECOVER"));
    if (self->hazard || self->target->row)
        return refuse(self, self->hazard ? self->hazard : "the target has a prepared XA branch");
    *applied = self->by_gtid ? (blc_point){"", 0, blc_buffer_text(&self->gtids)}
                             : (blc_point){blc_buffer_text(&self->log_name), self->position, ""};
    return BLC_OK;
}

static blc_status repoint(native_replica *self, const char *log_name, uint64_t position)
{
    blc_buffer sql = {0};
    /* The statement takes neither hexadecimal strings nor variables. */
    if (!log_name[0] || strpbrk(log_name, "'\\"))
        return blc_fail(self->target->report, BLC_REFUSED,
                        "the restart point has no log name that can be given to the native replica");
    blc_buffer_printf(&sql,
                      has_new_words(self->target)
                          ? "CHANGE REPLICATION SOURCE TO SOURCE_LOG_FILE='%s', SOURCE_LOG_POS=%" PRIu64
                          : "CHANGE MASTER TO MASTER_LOG_FILE='%s', MASTER_LOG_POS=%" PRIu64,
                      log_name, position < FIRST_POSITION ? FIRST_POSITION : position);
    if (self->target->mariadb)
        BLC_ADD(&sql, ", MASTER_USE_GTID=no");
    return blc_server_run_buffer(self->target, &sql);
}

blc_status native_replica_park(native_replica *self)
{
    char name[sizeof PARKED_LOG + sizeof self->gtid_source];
    if (self->parked || !self->configured || native_replica_follows_relay(self))
        return BLC_OK;
    (void)snprintf(name, sizeof name, PARKED_LOG "%s%s", self->target->mariadb ? "." : "", self->gtid_source);
    BLC_TRY(repoint(self, name, FIRST_POSITION));
    self->parked = true;
    return BLC_OK;
}

blc_status native_replica_hand_back(native_replica *self, blc_point applied)
{
    blc_buffer sql = {0};
    if (native_replica_follows_relay(self))
        return BLC_OK;
    if (self->running)
        BLC_TRY(native_replica_stop(self));
    if (!self->by_gtid)
        return repoint(self, applied.log_name, applied.position);
    BLC_ADD(&sql, "SET GLOBAL gtid_slave_pos=");
    blc_add_hex_literal(&sql, blc_bytes_of(applied.gtids));
    BLC_TRY(blc_server_run_buffer(self->target, &sql));
    blc_buffer_printf(&sql, "CHANGE MASTER TO MASTER_USE_GTID=%s",
                      strcmp(self->gtid_source, "Current_Pos") == 0 ? "current_pos" : "slave_pos");
    return blc_server_run_buffer(self->target, &sql);
}

void native_replica_free(native_replica *self)
{
    blc_buffer_free(&self->log_name);
    blc_buffer_free(&self->gtids);
}
