#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <openssl/evp.h>

#include "input/event_cipher.h"

/* MariaDB uses libcrypto's CTR mode, whose counter is the whole IV. Few logs have one that carries far. */
static void the_counter_carries_as_that_of_libcrypto_does(void **state)
{
    enum { SIZE = 5 * BLC_CIPHER_BLOCK + 3 };
    static const uint8_t iv[BLC_CIPHER_BLOCK] = {1,   2,   3,   4,   5,   6,   7,   255,
                                                 255, 255, 255, 255, 255, 255, 255, 253};
    const blc_key_entry key = {.size = 16, .secret = "a key for a test"};
    uint8_t expected[SIZE] = {0}, found[SIZE + BLC_CIPHER_BLOCK] = {0};
    int size;
    (void)state;
    EVP_CIPHER_CTX *reference = EVP_CIPHER_CTX_new();
    assert_true(EVP_DecryptInit_ex(reference, EVP_aes_128_ctr(), NULL, key.secret, iv));
    assert_true(EVP_DecryptUpdate(reference, expected, &size, expected, SIZE));
    EVP_CIPHER_CTX_free(reference);

    /* The piece leaves out the event's first block, whose fields are moved about. */
    blc_event_piece piece = {.data = found,
                             .size = SIZE - BLC_CIPHER_BLOCK,
                             .offset = BLC_CIPHER_LEAD + BLC_CIPHER_BLOCK,
                             .event_size = BLC_CIPHER_LEAD + SIZE,
                             .event_position = (uint32_t)blc_load_le(iv + BLC_NONCE_SIZE, 4)};
    blc_event_cipher *cipher = blc_event_cipher_new();
    assert_true(cipher && blc_event_cipher_start(cipher, &key, BLC_CIPHER_CTR, iv));
    assert_true(blc_event_cipher_apply(cipher, &piece, 1));
    blc_event_cipher_free(cipher);
    assert_memory_equal(found, expected + BLC_CIPHER_BLOCK, piece.size);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_counter_carries_as_that_of_libcrypto_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
