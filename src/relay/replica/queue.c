#include "relay/replica/queue.h"

/* Far below any max_allowed_packet, and enough to make a round trip's cost vanish. */
enum { PACKET_SIZE = 64 << 10 };

blc_status statement_queue_add(statement_queue *self, blc_bytes statement)
{
    if (self->text.size + statement.size > PACKET_SIZE)
        BLC_TRY(statement_queue_send(self));
    blc_buffer_add(&self->text, statement);
    BLC_ADD(&self->text, STATEMENT_END);
    return BLC_OK;
}

blc_status statement_queue_send(statement_queue *self)
{
    MYSQL *mysql = self->target->mysql;
    BLC_TRY(blc_buffer_status(&self->text, self->target->report));
    if (self->text.size == 0)
        return BLC_OK;
    size_t size = self->text.size - strlen(STATEMENT_END);
    int result = mysql_real_query(mysql, self->text.data, size);
    blc_buffer_reset(&self->text, (size_t)4 * PACKET_SIZE);
    for (; result == 0 && mysql_errno(mysql) == 0; result = mysql_next_result(mysql))
        mysql_free_result(mysql_store_result(mysql));
    if (mysql_errno(mysql) == 0)
        return BLC_OK;
    /* The server hangs up on such a packet, which looks like a failure that another try would get past. */
    if (size + 1 >= self->packet_limit)
        return blc_fail(self->target->report, BLC_REFUSED,
                        "target: a statement of %zu bytes does not fit in its max_allowed_packet: raise that",
                        size);
    return blc_server_fail(self->target, "apply a change");
}
