#include "relay/tarantool/iproto.h"

#include <errno.h>
#include <msgpuck.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/sha.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/encoding.h"

enum {
    REQUEST_SELECT = 1,
    REQUEST_DELETE = 5,
    REQUEST_AUTH = 7,
    REQUEST_UPSERT = 9,
    KEY_TYPE = 0x00,
    KEY_SYNC = 0x01,
    KEY_SPACE = 0x10,
    KEY_INDEX = 0x11,
    KEY_LIMIT = 0x12,
    KEY_KEY = 0x20,
    KEY_TUPLE = 0x21,
    KEY_USER = 0x23,
    KEY_OPERATIONS = 0x28,
    KEY_DATA = 0x30,
    KEY_ERROR = 0x31,
    ERROR_READ_ONLY = 0x8000 + 7,
    ERROR_LOADING = 0x8000 + 116,
    SPACES_VIEW = 281,
    NAME_INDEX = 2,
    GREETING_SIZE = 128,
    SALT_OFFSET = 64,
    SALT_TEXT_SIZE = 44,
    LENGTH_SIZE = 5,
    LONGEST_HEAD = 9, /* of a MessagePack value */
    QUEUE_SIZE = 128 << 10,
    READ_SIZE = 64 << 10,
    TUPLES_AT_ONCE = 500,
};

#define PACK(out, size, encode, ...)                                                                         \
    do {                                                                                                     \
        char *to = blc_buffer_reserve(out, LONGEST_HEAD + (size));                                           \
        if (to)                                                                                              \
            blc_buffer_commit(out, encode(to, __VA_ARGS__));                                                 \
    } while (0)

void pack_array(blc_buffer *out, size_t count)
{
    PACK(out, 0, mp_encode_array, (uint32_t)count);
}

static void pack_map(blc_buffer *out, uint32_t count)
{
    PACK(out, 0, mp_encode_map, count);
}

void pack_unsigned(blc_buffer *out, uint64_t value)
{
    PACK(out, 0, mp_encode_uint, value);
}

void pack_signed(blc_buffer *out, int64_t value)
{
    if (value >= 0)
        pack_unsigned(out, (uint64_t)value);
    else
        PACK(out, 0, mp_encode_int, value);
}

void pack_double(blc_buffer *out, double value)
{
    PACK(out, 0, mp_encode_double, value);
}

void pack_string(blc_buffer *out, blc_bytes text)
{
    PACK(out, 0, mp_encode_strl, (uint32_t)text.size);
    blc_buffer_add(out, text);
}

void pack_binary(blc_buffer *out, blc_bytes bytes)
{
    PACK(out, 0, mp_encode_binl, (uint32_t)bytes.size);
    blc_buffer_add(out, bytes);
}

void pack_boolean(blc_buffer *out, bool value)
{
    PACK(out, 0, mp_encode_bool, value);
}

void pack_nil(blc_buffer *out)
{
    char *to = blc_buffer_reserve(out, 1);
    if (to)
        blc_buffer_commit(out, mp_encode_nil(to));
}

static blc_status fail_socket(iproto *self, const char *action)
{
    errno = errno == EAGAIN || errno == EINPROGRESS ? ETIMEDOUT : errno;
    blc_fail_errno(self->report, "Tarantool", action);
    return self->report->status = BLC_IO;
}

static blc_status receive(iproto *self, size_t size)
{
    while (self->replies.size < size) {
        char *to = blc_buffer_reserve(&self->replies, READ_SIZE);
        if (!to)
            return blc_fail_memory(self->report);
        ssize_t count = recv(self->fd, to, READ_SIZE, 0);
        if (count == 0)
            errno = ECONNRESET;
        if (count <= 0 && errno != EINTR)
            return fail_socket(self, "read");
        self->replies.size += count > 0 ? (size_t)count : 0;
    }
    return BLC_OK;
}

/* The value under `key` in a well-formed map, or NULL. Steps over the map. */
static const char *find_in_map(const char **at, uint64_t key, enum mp_type type)
{
    const char *found = NULL;
    for (uint32_t count = mp_decode_map(at); count > 0; count--) {
        const char *name = *at;
        mp_next(at);
        if (mp_typeof(*name) == MP_UINT && mp_decode_uint(&name) == key && mp_typeof(**at) == type)
            found = *at;
        mp_next(at);
    }
    return found;
}

static bool is_map(const char *at, const char *end)
{
    return at < end && mp_typeof(*at) == MP_MAP && mp_check(&at, end) == 0;
}

static blc_status read_reply(iproto *self, const char *at, const char *end)
{
    const char *type = is_map(at, end) ? find_in_map(&at, KEY_TYPE, MP_UINT) : NULL;
    if (!type)
        return blc_fail(self->report, BLC_REFUSED, "Tarantool: a reply is damaged");
    uint64_t code = mp_decode_uint(&type);
    const char *content =
        is_map(at, end) ? find_in_map(&at, code ? KEY_ERROR : KEY_DATA, code ? MP_STR : MP_ARRAY) : NULL;
    self->data = content;
    if (code == 0)
        return BLC_OK;
    uint32_t size = 0;
    const char *text = content ? mp_decode_str(&content, &size) : "";
    return blc_fail(self->report, code == ERROR_READ_ONLY || code == ERROR_LOADING ? BLC_IO : BLC_REFUSED,
                    "Tarantool: error %u: %.*s", (unsigned)(code & 0x7fff), (int)size, text);
}

blc_status iproto_confirm(iproto *self)
{
    BLC_TRY(blc_buffer_status(&self->requests, self->report));
    for (size_t done = 0; done < self->requests.size;) {
        ssize_t count = send(self->fd, self->requests.data + done, self->requests.size - done, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR)
            return fail_socket(self, "write");
        done += count > 0 ? (size_t)count : 0;
    }
    self->requests.size = self->replies.size = 0;
    for (size_t start = 0; self->answered < self->sent; self->answered++) {
        BLC_TRY(receive(self, start + LENGTH_SIZE));
        size_t size = (size_t)blc_load_be((const uint8_t *)self->replies.data + start + 1, 4);
        start += LENGTH_SIZE;
        BLC_TRY(receive(self, start + size));
        BLC_TRY(read_reply(self, self->replies.data + start, self->replies.data + start + size));
        start += size;
    }
    return BLC_OK;
}

/* A request is its length, a header and a body of `pair_count` pairs. Returns its offset. */
static size_t open_request(iproto *self, unsigned type, uint32_t pair_count)
{
    blc_buffer *out = &self->requests;
    size_t start = out->size;
    blc_buffer_add_le(out, 0xce, LENGTH_SIZE);
    pack_map(out, 2);
    pack_unsigned(out, KEY_TYPE);
    pack_unsigned(out, type);
    pack_unsigned(out, KEY_SYNC);
    pack_unsigned(out, ++self->sent);
    pack_map(out, pair_count);
    return start;
}

static blc_status seal_request(iproto *self, size_t start)
{
    BLC_TRY(blc_buffer_status(&self->requests, self->report));
    (void)mp_store_u32(self->requests.data + start + 1,
                       (uint32_t)(self->requests.size - start - LENGTH_SIZE));
    return BLC_OK;
}

static blc_status close_request(iproto *self, size_t start)
{
    BLC_TRY(seal_request(self, start));
    return self->requests.size >= QUEUE_SIZE ? iproto_confirm(self) : BLC_OK;
}

static void add_number(iproto *self, unsigned key, uint64_t value)
{
    pack_unsigned(&self->requests, key);
    pack_unsigned(&self->requests, value);
}

static void add_packed(iproto *self, unsigned key, blc_bytes value)
{
    pack_unsigned(&self->requests, key);
    blc_buffer_add(&self->requests, value);
}

blc_status iproto_upsert(iproto *self, uint32_t space, blc_bytes tuple, blc_bytes operations)
{
    size_t start = open_request(self, REQUEST_UPSERT, 3);
    add_number(self, KEY_SPACE, space);
    add_packed(self, KEY_TUPLE, tuple);
    add_packed(self, KEY_OPERATIONS, operations);
    return close_request(self, start);
}

blc_status iproto_delete(iproto *self, uint32_t space, blc_bytes key)
{
    size_t start = open_request(self, REQUEST_DELETE, 3);
    add_number(self, KEY_SPACE, space);
    add_number(self, KEY_INDEX, 0);
    add_packed(self, KEY_KEY, key);
    return close_request(self, start);
}

/* With a NULL `name`, any tuples. Sets *count; self->data is then the first tuple. */
static blc_status select_tuples(iproto *self, uint32_t space, const char *name, uint32_t *count)
{
    BLC_TRY(iproto_confirm(self));
    size_t start = open_request(self, REQUEST_SELECT, 4);
    add_number(self, KEY_SPACE, space);
    add_number(self, KEY_INDEX, name ? NAME_INDEX : 0);
    add_number(self, KEY_LIMIT, TUPLES_AT_ONCE);
    pack_unsigned(&self->requests, KEY_KEY);
    pack_array(&self->requests, name != NULL);
    if (name)
        pack_string(&self->requests, blc_bytes_of(name));
    BLC_TRY(close_request(self, start));
    BLC_TRY(iproto_confirm(self));
    *count = self->data ? mp_decode_array(&self->data) : 0;
    return BLC_OK;
}

blc_status iproto_find_space(iproto *self, const char *name, uint32_t *space)
{
    uint32_t count;
    BLC_TRY(select_tuples(self, SPACES_VIEW, name, &count));
    if (count == 0 || mp_typeof(*self->data) != MP_ARRAY || mp_decode_array(&self->data) == 0 ||
        mp_typeof(*self->data) != MP_UINT)
        return blc_fail(self->report, BLC_USAGE,
                        "dest.space: Tarantool has no space '%s' that this user may see", name);
    *space = (uint32_t)mp_decode_uint(&self->data);
    return BLC_OK;
}

/* Queues the deletion of each tuple just selected. It sends nothing, which would overwrite them. */
static blc_status queue_deletions(iproto *self, uint32_t space, size_t key_count, uint32_t count)
{
    for (const char *tuple = self->data; count > 0; count--, mp_next(&tuple)) {
        const char *field = tuple;
        if (mp_typeof(*field) != MP_ARRAY || mp_decode_array(&field) < key_count)
            return blc_fail(self->report, BLC_REFUSED, "Tarantool: a tuple is shorter than its key");
        size_t start = open_request(self, REQUEST_DELETE, 2);
        add_number(self, KEY_SPACE, space);
        pack_unsigned(&self->requests, KEY_KEY);
        pack_array(&self->requests, key_count);
        const char *first = field;
        for (size_t i = 0; i < key_count; i++)
            mp_next(&field);
        blc_buffer_add(&self->requests, (blc_bytes){(const uint8_t *)first, (size_t)(field - first)});
        BLC_TRY(seal_request(self, start));
    }
    return BLC_OK;
}

blc_status iproto_empty_space(iproto *self, uint32_t space, size_t key_count)
{
    for (uint32_t count;;) {
        BLC_TRY(select_tuples(self, space, NULL, &count));
        if (count == 0)
            return BLC_OK;
        BLC_TRY(queue_deletions(self, space, key_count, count));
        BLC_TRY(iproto_confirm(self));
        if (!self->data || mp_decode_array(&self->data) == 0)
            return blc_fail(self->report, BLC_REFUSED,
                            "Tarantool: the key of a space is not its first fields");
    }
}

/* The proof is SHA1(password) XOR SHA1(salt, SHA1(SHA1(password))). */
static blc_status log_in(iproto *self, const iproto_login *login)
{
    uint8_t once[SHA_DIGEST_LENGTH], salted[2 * SHA_DIGEST_LENGTH], proof[SHA_DIGEST_LENGTH];
    blc_buffer salt = {0};
    uint64_t lines = 0;
    self->replies.data[SALT_OFFSET + SALT_TEXT_SIZE] = '\n';
    (void)blc_base64_decode_lines(
        &salt, (blc_bytes){(const uint8_t *)self->replies.data + SALT_OFFSET, SALT_TEXT_SIZE + 1}, &lines);
    bool has_salt = salt.size >= SHA_DIGEST_LENGTH;
    if (has_salt)
        memcpy(salted, salt.data, SHA_DIGEST_LENGTH);
    blc_buffer_free(&salt);
    if (!has_salt)
        return blc_fail(self->report, BLC_REFUSED, "Tarantool: the greeting is damaged");
    SHA1((const uint8_t *)login->password, strlen(login->password), once);
    SHA1(once, sizeof once, salted + SHA_DIGEST_LENGTH);
    SHA1(salted, sizeof salted, proof);
    for (size_t i = 0; i < sizeof proof; i++)
        proof[i] ^= once[i];

    size_t start = open_request(self, REQUEST_AUTH, 2);
    pack_unsigned(&self->requests, KEY_USER);
    pack_string(&self->requests, blc_bytes_of(login->user));
    pack_unsigned(&self->requests, KEY_TUPLE);
    pack_array(&self->requests, 2);
    pack_string(&self->requests, BLC_LITERAL("chap-sha1"));
    pack_string(&self->requests, (blc_bytes){proof, sizeof proof});
    BLC_TRY(close_request(self, start));
    return iproto_confirm(self);
}

static void set_timeout(int fd, int option, int milliseconds)
{
    struct timeval timeout = {milliseconds / 1000, milliseconds % 1000 * 1000L};
    (void)setsockopt(fd, SOL_SOCKET, option, &timeout, sizeof timeout);
}

blc_status iproto_connect(iproto *self, const iproto_login *login, blc_report *report)
{
    struct addrinfo *found;
    *self = (iproto){.fd = -1, .report = report};
    int code = getaddrinfo(login->host, login->port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (code != 0)
        return blc_fail(report, BLC_IO, "Tarantool: cannot find %s: %s", login->host, gai_strerror(code));
    blc_status status = BLC_IO;
    for (struct addrinfo *address = found; address && status != BLC_OK; address = address->ai_next) {
        iproto_close(self);
        self->fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        set_timeout(self->fd, SO_SNDTIMEO, login->connect_timeout_ms);
        status = connect(self->fd, address->ai_addr, address->ai_addrlen) == 0 ? BLC_OK
                                                                               : fail_socket(self, "connect");
    }
    freeaddrinfo(found);
    BLC_TRY(status);
    report->status = BLC_OK;
    set_timeout(self->fd, SO_SNDTIMEO, login->request_timeout_ms);
    set_timeout(self->fd, SO_RCVTIMEO, login->request_timeout_ms);
    (void)setsockopt(self->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    BLC_TRY(receive(self, GREETING_SIZE));
    if (!blc_bytes_start_with(blc_buffer_bytes(&self->replies), BLC_LITERAL("Tarantool")))
        return blc_fail(report, BLC_REFUSED, "%s:%s is no Tarantool server", login->host, login->port);
    return login->user[0] ? log_in(self, login) : BLC_OK;
}

void iproto_close(iproto *self)
{
    if (self->fd >= 0)
        (void)close(self->fd);
    self->fd = -1;
    blc_buffer_free(&self->requests);
    blc_buffer_free(&self->replies);
}
