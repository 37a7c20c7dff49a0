/* The readers of key files, and the decryption of logs. */
#include "base/cursor.h"
#include "input/decrypt.h"
#include "targets.h"

#define PASSWORD BLC_LITERAL("open sesame") /* of testdata/encrypted/ctr.keys */

static void check_failure(blc_status status, const blc_report *report)
{
    REQUIRE(status == BLC_OK || (report->message[0] && is_printable(blc_bytes_of(report->message))));
}

void fuzz_keyring(blc_bytes input)
{
    blc_keyring keyring = {0};
    blc_report report = {0};
    blc_status status = blc_keyring_add(&keyring, input, PASSWORD, "fuzz", &report);
    check_failure(status, &report);
    for (const blc_key_entry *key = keyring.keys; key; key = key->next)
        REQUIRE(key->size == 16 || key->size == 24 || key->size == 32);
    blc_keyring_free(&keyring);
}

/* Gives the bytes of another stream a few at a time, as a pipe may. */
typedef struct trickle {
    blc_stream stream;
    blc_cursor rest;
    size_t step;
} trickle;

static blc_status read_trickle(blc_stream *stream, uint8_t *to, size_t room, size_t *got)
{
    trickle *self = (trickle *)stream;
    *got = room < self->step ? room : self->step;
    *got = *got < self->rest.left ? *got : self->rest.left;
    blc_put_bytes((char *)to, blc_cursor_take(&self->rest, *got));
    return BLC_OK;
}

static blc_status decrypt(blc_bytes logs, const blc_keyring *keyring, size_t step, blc_buffer *out)
{
    enum { MAGIC_SIZE = 4 };
    blc_report report = {0};
    blc_stream_context reading = {.report = &report, .cancel_fd = -1};
    trickle stored = {
        {.read = read_trickle, .reading = &reading, .path = "fuzz"}, blc_cursor_over(logs), step};
    for (bool ended = false; !ended && stored.stream.head_size < MAGIC_SIZE;)
        REQUIRE(blc_stream_peek(&stored.stream, &ended) == BLC_OK);
    blc_stream *plain;
    blc_status status = blc_decrypt(&stored.stream, keyring, &plain);
    uint8_t block[1000];
    for (size_t got = 1;
         plain && got > 0 && (status = blc_stream_read(plain, block, sizeof block, &got)) == BLC_OK;)
        blc_buffer_add(out, (blc_bytes){block, got});
    check_failure(status, &report);
    blc_stream_free(plain);
    return status;
}

/* The size of a key file (2), that file, and logs. */
void fuzz_decrypt(blc_bytes input)
{
    blc_cursor cursor = blc_cursor_over(input);
    blc_keyring keyring = {0};
    blc_report report = {0};
    blc_buffer at_once = {0}, in_steps = {0};
    (void)blc_keyring_add(&keyring, blc_cursor_take(&cursor, blc_cursor_u16(&cursor)), PASSWORD, "fuzz",
                          &report);
    blc_bytes logs = blc_cursor_rest(&cursor);
    REQUIRE(decrypt(logs, &keyring, SIZE_MAX, &at_once) ==
            decrypt(logs, &keyring, logs.size % 41 + 1, &in_steps));
    REQUIRE(at_once.size <= logs.size &&
            blc_bytes_equal(blc_buffer_bytes(&at_once), blc_buffer_bytes(&in_steps)));
    blc_buffer_free(&at_once);
    blc_buffer_free(&in_steps);
    blc_keyring_free(&keyring);
}
