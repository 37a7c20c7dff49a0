#include "input/event_cipher.h"

#include <endian.h>
#include <openssl/evp.h>
#include <stdlib.h>

#include "input/framing.h"

typedef uint64_t block __attribute__((vector_size(BLC_CIPHER_BLOCK)));

/* No event is shorter than a block, and none needs more than one block beside its whole ones. */
enum { MOST_BLOCKS = 2 * BLC_CIPHER_BATCH / BLC_CIPHER_BLOCK + 2 };

struct blc_event_cipher {
    EVP_CIPHER_CTX *forward, *backward;
    blc_cipher_mode mode;
    uint8_t nonce[BLC_NONCE_SIZE];
    block chain;               /* the last encrypted block of an event that goes on in the next batch */
    block masks[MOST_BLOCKS];  /* IVs or counters, and then their encryption */
    block bodies[MOST_BLOCKS]; /* in CBC mode: the whole blocks, and then their decryption */
};

blc_event_cipher *blc_event_cipher_new(void)
{
    blc_event_cipher *cipher = malloc(sizeof *cipher);
    if (!cipher)
        return NULL;
    cipher->forward = EVP_CIPHER_CTX_new();
    cipher->backward = EVP_CIPHER_CTX_new();
    if (cipher->forward && cipher->backward)
        return cipher;
    blc_event_cipher_free(cipher);
    return NULL;
}

/* libcrypto wipes its own copies of the key. */
void blc_event_cipher_free(blc_event_cipher *cipher)
{
    if (!cipher)
        return;
    EVP_CIPHER_CTX_free(cipher->forward);
    EVP_CIPHER_CTX_free(cipher->backward);
    free(cipher);
}

bool blc_event_cipher_start(blc_event_cipher *cipher, const blc_key_entry *key, blc_cipher_mode mode,
                            const uint8_t nonce[BLC_NONCE_SIZE])
{
    const EVP_CIPHER *aes = key->size == 16   ? EVP_aes_128_ecb()
                            : key->size == 24 ? EVP_aes_192_ecb()
                                              : EVP_aes_256_ecb();
    cipher->mode = mode;
    memcpy(cipher->nonce, nonce, BLC_NONCE_SIZE);
    return EVP_EncryptInit_ex(cipher->forward, aes, NULL, key->secret, NULL) &&
           EVP_DecryptInit_ex(cipher->backward, aes, NULL, key->secret, NULL) &&
           EVP_CIPHER_CTX_set_padding(cipher->backward, 0);
}

BLC_INLINE block load(const uint8_t *from)
{
    block value;
    memcpy(&value, from, sizeof value);
    return value;
}

BLC_INLINE void store(uint8_t *to, block value)
{
    memcpy(to, &value, sizeof value);
}

/* The encrypted bytes of a piece: whole blocks from `start` to `tail`, and `tail_size` more. */
typedef struct extent {
    uint8_t *start, *tail;
    size_t tail_size;
} extent;

BLC_INLINE extent extent_of(const blc_event_piece *piece)
{
    size_t lead = piece->offset == 0 ? BLC_CIPHER_LEAD : 0,
           tail_size = (piece->size - lead) % BLC_CIPHER_BLOCK;
    return (extent){piece->data + lead, piece->data + piece->size - tail_size, tail_size};
}

/* The IV as one big-endian number, in two halves. */
typedef struct counter {
    uint64_t high, low;
} counter;

BLC_INLINE counter iv_of(const blc_event_cipher *cipher, const blc_event_piece *piece)
{
    return (counter){blc_load_be(cipher->nonce, 8),
                     blc_load_be(cipher->nonce + 8, 4) << 32 | __builtin_bswap32(piece->event_position)};
}

BLC_INLINE block block_of(counter iv, uint64_t step)
{
    uint64_t low = iv.low + step;
    return (block){htobe64(iv.high + (low < step)), htobe64(low)};
}

/* Notes what AES is to be applied to, and moves *masks and *bodies past that. */
BLC_INLINE void gather(const blc_event_cipher *cipher, const blc_event_piece *piece, block **masks,
                       block **bodies)
{
    extent bytes = extent_of(piece);
    counter iv = iv_of(cipher, piece);
    if (BLC_LIKELY(piece->offset == 0))
        memcpy(piece->data + BLC_FRAME_SIZE, piece->data, BLC_CIPHER_LEAD);
    uint64_t step = 0;
    if (cipher->mode == BLC_CIPHER_CTR) {
        step = piece->offset / BLC_CIPHER_BLOCK;
        for (const uint8_t *at = bytes.start; at < bytes.tail; at += BLC_CIPHER_BLOCK)
            *(*masks)++ = block_of(iv, step++);
    } else {
        for (const uint8_t *at = bytes.start; at < bytes.tail; at += BLC_CIPHER_BLOCK)
            *(*bodies)++ = load(at);
    }
    *(*masks)++ = block_of(iv, step);
}

/* Takes the results in the same order. */
BLC_INLINE void scatter(blc_event_cipher *cipher, const blc_event_piece *piece, block **masks, block **bodies)
{
    static const uint8_t ones_then_zeros[2 * BLC_CIPHER_BLOCK] =
        "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff";
    extent bytes = extent_of(piece);
    if (cipher->mode == BLC_CIPHER_CTR) {
        for (uint8_t *at = bytes.start; at < bytes.tail; at += BLC_CIPHER_BLOCK)
            store(at, load(at) ^ *(*masks)++);
    } else {
        block chain = BLC_LIKELY(piece->offset == 0) ? block_of(iv_of(cipher, piece), 0) : cipher->chain;
        for (uint8_t *at = bytes.start; at < bytes.tail; at += BLC_CIPHER_BLOCK) {
            block encrypted = load(at);
            store(at, chain ^ *(*bodies)++);
            chain = encrypted;
        }
        cipher->chain = chain;
    }
    block wanted = load(ones_then_zeros + BLC_CIPHER_BLOCK - bytes.tail_size);
    store(bytes.tail, load(bytes.tail) ^ (*(*masks)++ & wanted));
    if (BLC_LIKELY(piece->offset == 0)) {
        memcpy(piece->data, piece->data + BLC_FRAME_SIZE, BLC_CIPHER_LEAD);
        blc_store_le(piece->data + BLC_FRAME_SIZE, piece->event_size, BLC_CIPHER_LEAD);
    }
}

static bool run_aes(EVP_CIPHER_CTX *aes, block *first, const block *end)
{
    int size = (int)(end - first) * BLC_CIPHER_BLOCK;
    return EVP_CipherUpdate(aes, (uint8_t *)first, &size, (const uint8_t *)first, size);
}

bool blc_event_cipher_apply(blc_event_cipher *cipher, const blc_event_piece *pieces, size_t count)
{
    block *masks = cipher->masks, *bodies = cipher->bodies;
    for (size_t i = 0; i < count; i++)
        gather(cipher, &pieces[i], &masks, &bodies);
    if (!run_aes(cipher->forward, cipher->masks, masks) || !run_aes(cipher->backward, cipher->bodies, bodies))
        return false;
    masks = cipher->masks;
    bodies = cipher->bodies;
    for (size_t i = 0; i < count; i++)
        scatter(cipher, &pieces[i], &masks, &bodies);
    return true;
}
