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
    KEY_SCHEMA_VERSION = 0x05,
    KEY_SPACE = 0x10,
    KEY_INDEX = 0x11,
    KEY_LIMIT = 0x12,
    KEY_ITERATOR = 0x14,
    KEY_KEY = 0x20,
    KEY_TUPLE = 0x21,
    KEY_USER = 0x23,
    KEY_OPERATIONS = 0x28,
    KEY_DATA = 0x30,
    KEY_ERROR = 0x31,
    ERROR_BIT = 0x8000,
    ERROR_DUPLICATE = 3,
    ERROR_CONFLICT = 97,
    GREETING_SIZE = 128,
    SALT_OFFSET = 64,
    SALT_TEXT_SIZE = 44,
    LENGTH_SIZE = 5,
    QUEUE_SIZE = 128 << 10,
    READ_SIZE = 64 << 10,
    TUPLES_AT_ONCE = 500,
    CONFLICT_TRIES = 100,
};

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

static bool may_pass(uint64_t code)
{
    static const uint64_t codes[] = {
        2,   135,           /* memtx or vinyl is out of memory */
        6,   7,   116, 279, /* it is a replica, read-only, still loading or shutting down */
        36,  109,           /* its spaces have changed, and must be looked up again */
        40,  115,           /* a write to its disk failed */
        78,  97,  130, 231, /* other work took the time or the tuple */
        214, 216, 217, 225, /* synchronous replication has no quorum */
        226, 227, 228,      /* it is not the leader */
    };
    for (size_t i = 0; i < BLC_COUNT(codes); i++)
        if (code == codes[i])
            return true;
    return false;
}

/* A request of our own making: its length, a header and a body. */
static blc_bytes request_at(const blc_buffer *requests, size_t offset)
{
    const uint8_t *start = (const uint8_t *)requests->data + offset;
    return (blc_bytes){start, LENGTH_SIZE + (size_t)blc_load_be(start + 1, LENGTH_SIZE - 1)};
}

static const char *find_in_request(blc_bytes request, uint64_t key, enum mp_type type)
{
    const char *at = (const char *)request.data + LENGTH_SIZE;
    mp_next(&at);
    return find_in_map(&at, key, type);
}

static uint32_t space_of(blc_bytes request)
{
    const char *space = find_in_request(request, KEY_SPACE, MP_UINT);
    return space ? (uint32_t)mp_decode_uint(&space) : 0;
}

/* Replies come in any order. The number that each repeats is the offset of its request. */
static blc_bytes find_request(const iproto *self, const char *header)
{
    const char *sync = find_in_map(&header, KEY_SYNC, MP_UINT);
    uint64_t wanted = sync ? mp_decode_uint(&sync) : 0;
    blc_bytes request = request_at(&self->requests, 0);
    for (size_t offset = request.size; offset <= wanted && offset < self->requests.size;
         offset += request.size)
        request = request_at(&self->requests, offset);
    return request;
}

static blc_status read_reply(iproto *self, const char *header, const char *end, uint64_t *code)
{
    const char *at = header, *type = is_map(at, end) ? find_in_map(&at, KEY_TYPE, MP_UINT) : NULL;
    if (!type)
        return blc_fail(self->report, BLC_REFUSED, "Tarantool: a reply is damaged");
    uint64_t result = mp_decode_uint(&type);
    const char *content =
        is_map(at, end) ? find_in_map(&at, result ? KEY_ERROR : KEY_DATA, result ? MP_STR : MP_ARRAY) : NULL;
    self->data = result ? NULL : content;
    const char *version =
        self->schema_version ? NULL : find_in_map(&(const char *){header}, KEY_SCHEMA_VERSION, MP_UINT);
    if (version)
        self->schema_version = mp_decode_uint(&version);
    if (result == 0)
        return BLC_OK;
    blc_bytes request = find_request(self, header);
    *code = result & ~(uint64_t)ERROR_BIT;
    if (*code == ERROR_DUPLICATE && !self->refuses_duplicates &&
        find_in_request(request, KEY_OPERATIONS, MP_ARRAY)) {
        blc_buffer_add(&self->duplicates, request);
        return blc_buffer_status(&self->duplicates, self->report);
    }
    uint32_t size = 0;
    const char *text = content ? mp_decode_str(&content, &size) : "";
    self->failed_space = space_of(request);
    return blc_fail(self->report, may_pass(*code) ? BLC_IO : BLC_REFUSED, "Tarantool: error %u: %.*s",
                    (unsigned)*code, (int)size, text);
}

static blc_status exchange(iproto *self, uint64_t *code)
{
    for (size_t done = 0; done < self->requests.size;) {
        ssize_t count = send(self->fd, self->requests.data + done, self->requests.size - done, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR)
            return fail_socket(self, "write");
        done += count > 0 ? (size_t)count : 0;
    }
    self->replies.size = 0;
    for (size_t start = 0, i = 0; i < self->request_count; i++) {
        BLC_TRY(receive(self, start + LENGTH_SIZE));
        size_t size = (size_t)blc_load_be((const uint8_t *)self->replies.data + start + 1, LENGTH_SIZE - 1);
        start += LENGTH_SIZE;
        BLC_TRY(receive(self, start + size));
        BLC_TRY(read_reply(self, self->replies.data + start, self->replies.data + start + size, code));
        start += size;
    }
    return BLC_OK;
}

blc_status iproto_confirm(iproto *self)
{
    BLC_TRY(blc_buffer_status(&self->requests, self->report));
    for (int tries = 1; self->request_count > 0; tries++) {
        uint64_t code = 0;
        blc_status status = exchange(self, &code);
        if (status == BLC_OK)
            break;
        /* Among several, a second try would come after later changes to its tuple. */
        if (code != ERROR_CONFLICT || self->request_count > 1 || tries == CONFLICT_TRIES)
            return status;
        self->report->status = BLC_OK;
    }
    self->requests.size = self->request_count = 0;
    return BLC_OK;
}

/* Starts a request whose body has `pair_count` pairs, and returns its offset. */
static size_t open_request(iproto *self, unsigned type, uint32_t pair_count)
{
    blc_buffer *out = &self->requests;
    size_t start = out->size;
    blc_buffer_add_le(out, 0xce, LENGTH_SIZE);
    pack_map(out, 3);
    pack_unsigned(out, KEY_TYPE);
    pack_unsigned(out, type);
    pack_unsigned(out, KEY_SYNC);
    pack_unsigned(out, start);
    pack_unsigned(out, KEY_SCHEMA_VERSION);
    pack_unsigned(out, self->holds_to_schema ? self->schema_version : 0);
    pack_map(out, pair_count);
    self->request_count++;
    return start;
}

static blc_status close_request(iproto *self, size_t start, bool sends)
{
    BLC_TRY(blc_buffer_status(&self->requests, self->report));
    (void)mp_store_u32(self->requests.data + start + 1,
                       (uint32_t)(self->requests.size - start - LENGTH_SIZE));
    return sends || self->requests.size >= QUEUE_SIZE ? iproto_confirm(self) : BLC_OK;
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

blc_status iproto_upsert(iproto *self, const iproto_space *space, blc_bytes tuple, blc_bytes operations)
{
    size_t start = open_request(self, REQUEST_UPSERT, 3);
    add_number(self, KEY_SPACE, space->id);
    add_packed(self, KEY_TUPLE, tuple);
    add_packed(self, KEY_OPERATIONS, operations);
    return close_request(self, start, space->may_yield);
}

blc_status iproto_delete(iproto *self, const iproto_space *space, blc_bytes key)
{
    size_t start = open_request(self, REQUEST_DELETE, 3);
    add_number(self, KEY_SPACE, space->id);
    add_number(self, KEY_INDEX, 0);
    add_packed(self, KEY_KEY, key);
    return close_request(self, start, space->may_yield);
}

blc_status iproto_select(iproto *self, uint32_t space, unsigned index, iproto_iterator iterator,
                         blc_bytes key)
{
    BLC_TRY(iproto_confirm(self));
    size_t start = open_request(self, REQUEST_SELECT, 5);
    add_number(self, KEY_SPACE, space);
    add_number(self, KEY_INDEX, index);
    add_number(self, KEY_LIMIT, TUPLES_AT_ONCE);
    add_number(self, KEY_ITERATOR, iterator);
    add_packed(self, KEY_KEY, key);
    BLC_TRY(close_request(self, start, true));
    return self->data ? BLC_OK : blc_fail(self->report, BLC_REFUSED, "Tarantool: a reply is damaged");
}

static blc_bytes packed_at(const char *value)
{
    const char *end = value;
    mp_next(&end);
    return (blc_bytes){(const uint8_t *)value, (size_t)(end - value)};
}

bool iproto_next_upsert(const blc_buffer *requests, size_t *offset, iproto_upsert_parts *parts)
{
    if (*offset >= requests->size)
        return false;
    blc_bytes request = request_at(requests, *offset);
    *offset += request.size;
    *parts =
        (iproto_upsert_parts){space_of(request), packed_at(find_in_request(request, KEY_TUPLE, MP_ARRAY)),
                              packed_at(find_in_request(request, KEY_OPERATIONS, MP_ARRAY))};
    return true;
}

/* The proof is SHA1(password) XOR SHA1(salt, SHA1(SHA1(password))). A guest needs none, but logs in too: only
 * so does a server tell that it is still loading its spaces. */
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
    pack_string(&self->requests, blc_bytes_of(login->user[0] ? login->user : "guest"));
    pack_unsigned(&self->requests, KEY_TUPLE);
    pack_array(&self->requests, login->user[0] ? 2 : 0);
    if (login->user[0]) {
        pack_string(&self->requests, BLC_LITERAL("chap-sha1"));
        pack_string(&self->requests, (blc_bytes){proof, sizeof proof});
    }
    return close_request(self, start, true);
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
    /* Requests that have timed out must not arrive after those of the next connection. */
    (void)setsockopt(self->fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
    BLC_TRY(receive(self, GREETING_SIZE));
    if (!blc_bytes_start_with(blc_buffer_bytes(&self->replies), BLC_LITERAL("Tarantool")))
        return blc_fail(report, BLC_REFUSED, "%s:%s is no Tarantool server", login->host, login->port);
    return log_in(self, login);
}

void iproto_close(iproto *self)
{
    if (self->fd >= 0)
        (void)close(self->fd);
    self->fd = -1;
    blc_buffer_free(&self->requests);
    blc_buffer_free(&self->replies);
    blc_buffer_free(&self->duplicates);
    self->request_count = self->failed_space = 0;
}
