#include "input/file_cipher.h"

#include <endian.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdlib.h>

#include "base/cursor.h"
#include "input/framing.h"

enum { BLOCK = 16, PASSWORD_SIZE = 32, NONCE_SIZE = 8 };

struct blc_file_cipher {
    EVP_CIPHER_CTX *aes;
    uint8_t nonce[NONCE_SIZE];
};

blc_file_cipher *blc_file_cipher_new(void)
{
    blc_file_cipher *cipher = malloc(sizeof *cipher);
    if (cipher && (cipher->aes = EVP_CIPHER_CTX_new()))
        return cipher;
    free(cipher);
    return NULL;
}

/* libcrypto wipes its own copy of the key. */
void blc_file_cipher_free(blc_file_cipher *cipher)
{
    if (cipher)
        EVP_CIPHER_CTX_free(cipher->aes);
    free(cipher);
}

bool blc_file_cipher_apply(blc_file_cipher *cipher, uint64_t position, blc_bytes encrypted, uint8_t *plain)
{
    uint8_t counter[BLOCK], skipped[BLOCK] = {0};
    uint64_t block_number = htobe64(position / BLOCK);
    memcpy(counter, cipher->nonce, NONCE_SIZE);
    memcpy(counter + NONCE_SIZE, &block_number, sizeof block_number);
    int size;
    return EVP_DecryptInit_ex(cipher->aes, NULL, NULL, NULL, counter) &&
           EVP_DecryptUpdate(cipher->aes, skipped, &size, skipped, (int)(position % BLOCK)) &&
           EVP_DecryptUpdate(cipher->aes, plain, &size, encrypted.data, (int)encrypted.size);
}

typedef struct file_header {
    blc_bytes key_id, password, iv;
} file_header;

static blc_status read_header(const uint8_t *start, file_header *header, blc_report *report)
{
    enum { VERSION = 1, KEY_ID = 1, PASSWORD = 2, IV = 3 };
    blc_cursor cursor = blc_cursor_over((blc_bytes){start, BLC_FILE_HEADER_SIZE});
    blc_cursor_skip(&cursor, BLC_ENCRYPTED_MAGIC.size);
    uint8_t version = blc_cursor_u8(&cursor);
    if (version != VERSION)
        return blc_fail(report, BLC_UNSUPPORTED,
                        "the log is encrypted in format %u, and only format 1 is known", version);
    for (uint8_t code; (code = blc_cursor_u8(&cursor)) >= KEY_ID && code <= IV;) {
        if (code == KEY_ID)
            header->key_id = blc_cursor_take(&cursor, blc_cursor_u8(&cursor));
        else if (code == PASSWORD)
            header->password = blc_cursor_take(&cursor, PASSWORD_SIZE);
        else
            header->iv = blc_cursor_take(&cursor, BLOCK);
    }
    if (cursor.overrun || header->key_id.size == 0 || header->password.size == 0 || header->iv.size == 0)
        return blc_fail(report, BLC_CORRUPT, "the encryption header is damaged; use another copy of the log");
    return BLC_OK;
}

static bool use_key(blc_file_cipher *cipher, const file_header *header, const blc_key_entry *key)
{
    uint8_t password[PASSWORD_SIZE], digest[SHA512_DIGEST_LENGTH] = {0};
    int size;
    bool done = EVP_DecryptInit_ex(cipher->aes, EVP_aes_256_cbc(), NULL, key->secret, header->iv.data) &&
                EVP_CIPHER_CTX_set_padding(cipher->aes, 0) &&
                EVP_DecryptUpdate(cipher->aes, password, &size, header->password.data, PASSWORD_SIZE) &&
                SHA512(password, sizeof password, digest) &&
                EVP_DecryptInit_ex(cipher->aes, EVP_aes_256_ctr(), NULL, digest, NULL);
    memcpy(cipher->nonce, digest + BLC_LONGEST_KEY, NONCE_SIZE);
    explicit_bzero(password, sizeof password);
    explicit_bzero(digest, sizeof digest);
    return done;
}

blc_status blc_file_cipher_start(blc_file_cipher *cipher, const uint8_t start[BLC_FILE_START_SIZE],
                                 const blc_keyring *keyring, blc_report *report)
{
    file_header header = {0};
    BLC_TRY(read_header(start, &header, report));
    const blc_key_entry *key = blc_key_find(keyring->keys, header.key_id);
    if (!key)
        return blc_fail(
            report, BLC_UNSUPPORTED,
            "the log needs the key %.*s, which the keyring lacks; add a --keyring that its server "
            "had when this copy of the log was made",
            BLC_SHOW(header.key_id));
    for (; key; key = blc_key_find(key->next, header.key_id)) {
        uint8_t magic[BLC_FILE_START_SIZE - BLC_FILE_HEADER_SIZE];
        if (!use_key(cipher, &header, key) ||
            !blc_file_cipher_apply(cipher, 0, (blc_bytes){start + BLC_FILE_HEADER_SIZE, sizeof magic}, magic))
            return blc_fail_memory(report);
        if (blc_bytes_equal((blc_bytes){magic, sizeof magic}, BLC_PLAIN_MAGIC))
            return BLC_OK;
    }
    return blc_fail(
        report, BLC_UNSUPPORTED,
        "the key %.*s in the keyring is not the one that encrypted this log; add a --keyring that "
        "its server had when this copy of the log was made",
        BLC_SHOW(header.key_id));
}
