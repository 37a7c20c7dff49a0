#include "api/notes.h"

#include "base/cursor.h"

static void deliver_waiting(blc_notes *notes)
{
    for (blc_cursor rest = blc_cursor_over(blc_buffer_bytes(&notes->waiting)); rest.left > 0;) {
        bool warning = blc_cursor_u8(&rest);
        notes->receive(notes->context, warning, (const char *)blc_cursor_until(&rest, '\0').data);
    }
    notes->waiting.size = 0;
}

void blc_notes_add(blc_notes *notes, bool warning, const char *message, bool on_clients_thread)
{
    if (!notes->receive)
        return;
    pthread_mutex_lock(&notes->lock);
    char *to = on_clients_thread ? NULL : blc_buffer_reserve(&notes->waiting, strlen(message) + 2);
    if (to) {
        *to = (char)warning;
        blc_buffer_commit(&notes->waiting, stpcpy(to + 1, message) + 1);
    } else {
        deliver_waiting(notes);
        notes->receive(notes->context, warning, message);
    }
    pthread_mutex_unlock(&notes->lock);
}

void blc_notes_deliver(blc_notes *notes)
{
    pthread_mutex_lock(&notes->lock);
    deliver_waiting(notes);
    pthread_mutex_unlock(&notes->lock);
}

void blc_notes_free(blc_notes *notes)
{
    pthread_mutex_destroy(&notes->lock);
    blc_buffer_free(&notes->waiting);
}
