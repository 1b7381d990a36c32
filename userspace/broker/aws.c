#include "broker/aws.h"

#include <ctype.h>
#include <nettle/base16.h>
#include <nettle/hmac.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "broker/aws_calls.h"
#include "broker/rules.h"
#include "broker/settings.h"
#include "secrets/escapes.h"

#define ALGORITHM "AWS4-HMAC-SHA256"
#define BODY_SIZE_MAX (80U << 20) /* Lambda takes 50 MB in Base64. S3's bodies are not held */

/* The parts of the Authorization header. */
struct signature {
    char key_id[128];
    char scope[200]; /* DATE/REGION/SERVICE/aws4_request */
    char service[64];
    char headers[2048];
};

bool ef_aws_is_signed(const struct ef_http_request *request)
{
    const char *header = ef_http_request_header(request, "Authorization");

    return header && strncmp(header, ALGORITHM " ", sizeof(ALGORITHM)) == 0;
}

static char *to_hex(const uint8_t *digest)
{
    char *text = ef_alloc(2 * SHA256_DIGEST_SIZE + 1, 1);

    base16_encode_update(text, SHA256_DIGEST_SIZE, digest);
    return text;
}

static char *hash(const char *bytes, size_t size)
{
    uint8_t digest[SHA256_DIGEST_SIZE];
    struct sha256_ctx context;

    sha256_init(&context);
    sha256_update(&context, size, (const uint8_t *)bytes);
    sha256_digest(&context, sizeof(digest), digest);
    return to_hex(digest);
}

static void sign(const void *key, size_t key_size, const char *text, size_t size, uint8_t *digest)
{
    struct hmac_sha256_ctx context;

    hmac_sha256_set_key(&context, key_size, key);
    hmac_sha256_update(&context, size, (const uint8_t *)text);
    hmac_sha256_digest(&context, SHA256_DIGEST_SIZE, digest);
}

static char *encode(const char *text, size_t length, const char *kept)
{
    char *encoded = ef_alloc(length + 1, 3);

    for (char *out = encoded; length > 0; length--, text++)
        out += sprintf(out, isalnum((unsigned char)*text) || strchr(kept, *text) ? "%c" : "%%%02X",
                       (unsigned char)*text);
    return encoded;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* While they are sorted, a blank parts each name from its value: it comes before any other byte. */
static char *canonical_query(const char *target)
{
    EF_AUTO(ef_strings_clear) struct ef_strings pairs = {0};

    for (const char *at = strchrnul(target, '?'); *at && *++at; at += strcspn(at, "&")) {
        size_t length = strcspn(at, "=&");
        const char *rest = at + length + (at[length] == '=');
        EF_FREE char *name = ef_spelling_decode(EF_SPELLING_URL, at, length, NULL);
        EF_FREE char *value = ef_spelling_decode(EF_SPELLING_URL, rest, strcspn(rest, "&"), NULL);
        EF_FREE char *encoded_name = encode(name, strlen(name), "-_.~");
        EF_FREE char *encoded_value = encode(value, strlen(value), "-_.~");
        EF_FREE char *pair = ef_format("%s %s", encoded_name, encoded_value);

        ef_strings_add(&pairs, pair);
    }
    if (pairs.count > 0)
        qsort(pairs.items, pairs.count, sizeof(*pairs.items), compare_texts);
    for (size_t i = 0; i < pairs.count; i++)
        *strchr(pairs.items[i], ' ') = '=';
    return ef_strings_join(&pairs, "&");
}

static void write_header(FILE *out, const struct ef_http_request *request, const char *name)
{
    const char *separator = "";

    fprintf(out, "%s:", name);
    for (size_t i = 0; i < request->names.count; i++) {
        if (strcasecmp(request->names.items[i], name) != 0)
            continue;
        fputs(separator, out);
        separator = ",";
        for (const char *at = request->values.items[i]; *at; at++) {
            if (*at != ' ' || at[1] != ' ')
                fputc(*at, out);
        }
    }
    fputc('\n', out);
}

/* Only S3 takes the path as it is sent. The others encode it once more. */
static char *hash_request(const struct ef_http_request *request, const struct signature *signature,
                          const char *body_hash)
{
    size_t length = strcspn(request->target, "?");
    EF_FREE char *path = strncmp(signature->service, "s3", 2) == 0
                             ? ef_copy(request->target, length)
                             : encode(request->target, length, "-_.~/");
    EF_FREE char *query = canonical_query(request->target);
    EF_FREE char *names = ef_strdup(signature->headers);
    EF_FREE char *text = NULL;
    size_t size = 0;
    FILE *out = ef_open_memstream(&text, &size);

    fprintf(out, "%s\n%s\n%s\n", request->method, path, query);
    for (char *rest = names, *name; (name = strsep(&rest, ";"));)
        write_header(out, request, name);
    fprintf(out, "\n%s\n%s", signature->headers, body_hash);
    fclose(out);
    return hash(text, size);
}

static char *make_signature(const struct ef_http_request *request,
                            const struct signature *signature, const char *secret,
                            const char *body_hash)
{
    EF_FREE char *request_hash = hash_request(request, signature, body_hash);
    EF_FREE char *text =
        ef_format(ALGORITHM "\n%s\n%s\n%s", ef_http_request_header(request, "X-Amz-Date"),
                  signature->scope, request_hash);
    EF_FREE char *first_key = ef_format("AWS4%s", secret);
    uint8_t key[SHA256_DIGEST_SIZE];

    for (const char *part = signature->scope; part;
         part = strchr(part, '/') ? strchr(part, '/') + 1 : NULL) {
        bool is_first = part == signature->scope;

        sign(is_first ? (void *)first_key : key, is_first ? strlen(first_key) : sizeof(key), part,
             strcspn(part, "/"), key);
    }
    sign(key, sizeof(key), text, strlen(text), key);
    return to_hex(key);
}

static bool read_signature(const struct ef_http_request *request, struct signature *signature)
{
    const char *header = ef_http_request_header(request, "Authorization");
    EF_FREE char *names = NULL;

    if (sscanf(header,
               ALGORITHM " Credential=%127[^/]/%199[a-z0-9_/-], SignedHeaders=%2047[a-z0-9_.;-]",
               signature->key_id, signature->scope, signature->headers) != 3 ||
        sscanf(signature->scope, "%*[0-9]/%*[^/]/%63[^/]", signature->service) != 1)
        return false;
    names = ef_format(";%s;", signature->headers);
    return strstr(names, ";host;") && ef_http_request_header(request, "Host") &&
           ef_http_request_header(request, "X-Amz-Date");
}

/* The id, the secret key and the session's token stand in one section of a file, or are variables.
 */
static const json_t *find_in_group(const json_t *credentials, const json_t *key_id,
                                   const char *name)
{
    const json_t *credential = NULL;
    size_t index = 0;

    json_array_foreach (credentials, index, credential) {
        if (strcmp(ef_json_string(credential, "group"), ef_json_string(key_id, "group")) == 0 &&
            strcasecmp(ef_json_string(credential, "name"), name) == 0)
            return credential;
    }
    return NULL;
}

static const json_t *find_key_id(const json_t *credentials, const char *stand_in)
{
    const json_t *credential = NULL;
    size_t index = 0;

    json_array_foreach (credentials, index, credential) {
        if (strcmp(ef_json_string(credential, "stand_in"), stand_in) == 0 &&
            find_in_group(credentials, credential, "AWS_SECRET_ACCESS_KEY"))
            return credential;
    }
    return NULL;
}

/* Returns the real value, and has it taken out of the answer. */
static char *reveal(const json_t *credential, struct ef_scrubber *scrubber)
{
    char *value = ef_credential_value(credential);

    value = value ? value : ef_strdup("");
    value[strcspn(value, "\r\n")] = '\0';
    ef_scrubber_add(scrubber, value, ef_json_string(credential, "stand_in"));
    return value;
}

/* Returns NULL if the body is too large to hold, or each of its chunks would need a signature. */
static char *hash_body(struct ef_http_request *request, const struct signature *signature)
{
    const char *stated = ef_http_request_header(request, "X-Amz-Content-Sha256");

    if (stated && strcmp(signature->service, "s3") == 0)
        return strstr(stated, "HMAC") || strstr(stated, "ECDSA") ? NULL : ef_strdup(stated);
    return ef_http_request_hold_body(request, BODY_SIZE_MAX)
               ? hash(request->held, request->held_size)
               : NULL;
}

char *ef_aws_sign_again(const json_t *settings, const json_t *credentials,
                        struct ef_http_request *request, struct ef_scrubber *scrubber)
{
    struct signature signature;
    const json_t *key_id =
        read_signature(request, &signature) ? find_key_id(credentials, signature.key_id) : NULL;

    if (!key_id)
        return NULL;

    const json_t *secret = find_in_group(credentials, key_id, "AWS_SECRET_ACCESS_KEY");
    const json_t *token = find_in_group(credentials, key_id, "AWS_SESSION_TOKEN");
    char *refusal = ef_rules_judge(settings, secret, request);

    if (refusal)
        return refusal;

    EF_FREE char *body_hash = hash_body(request, &signature);

    if (!body_hash)
        return ef_format(
            "%s %s cannot be signed again: its body is above 80 MiB, or is signed chunk by chunk.",
            request->method, request->server.host);
    if (ef_aws_call_mints(request, signature.service))
        return ef_format("%s %s is not signed: this call of %s would return a credential. Make it "
                         "outside the fence.",
                         request->method, request->server.host, signature.service);
    if (token && ef_http_request_header(request, "X-Amz-Security-Token"))
        ef_http_request_set_header(request, "X-Amz-Security-Token", reveal(token, scrubber));

    EF_FREE char *real_id = reveal(key_id, scrubber);
    EF_FREE char *real_secret = reveal(secret, scrubber);
    EF_FREE char *made = make_signature(request, &signature, real_secret, body_hash);

    ef_http_request_set_header(request, "Authorization",
                               ef_format(ALGORITHM
                                         " Credential=%s/%s, SignedHeaders=%s, Signature=%s",
                                         real_id, signature.scope, signature.headers, made));
    return NULL;
}
