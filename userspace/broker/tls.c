#include "broker/tls.h"

#include <openssl/pem.h>
#include <pthread.h>

#include "base/json.h"
#include "base/memory.h"
#include "broker/certificates.h"

#define HANDSHAKE_SECONDS 20

static X509 *authority;
static EVP_PKEY *authoritys_key;
static SSL_CTX *context;

static int choose_protocol(SSL *tls, const unsigned char **chosen, unsigned char *length,
                           const unsigned char *offered, unsigned size, void *unused)
{
    static const unsigned char ours[] = "\x08http/1.1";

    (void)tls;
    (void)unused;
    return SSL_select_next_proto((unsigned char **)chosen, length, ours, sizeof(ours) - 1, offered,
                                 size) == OPENSSL_NPN_NEGOTIATED
               ? SSL_TLSEXT_ERR_OK
               : SSL_TLSEXT_ERR_NOACK;
}

/* The CA's name and key are the same in all of a run's settings. No session is resumed, since it
 * has no host. */
static bool prepare(const json_t *settings)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

    pthread_mutex_lock(&lock);
    if (!context) {
        BIO *pem = BIO_new_mem_buf(ef_json_string(settings, "authority"), -1);

        authority = PEM_read_bio_X509(pem, NULL, NULL, NULL);
        authoritys_key = PEM_read_bio_PrivateKey(pem, NULL, NULL, NULL);
        BIO_free(pem);
        context = SSL_CTX_new(TLS_server_method());
        SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
        SSL_CTX_set_alpn_select_cb(context, choose_protocol, NULL);
        SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
        SSL_CTX_set_num_tickets(context, 0);
        SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
        SSL_CTX_set_read_ahead(context, 1);
        SSL_CTX_set_default_read_buffer_len(context, EF_CLIENT_BUFFER_SIZE);
    }
    pthread_mutex_unlock(&lock);
    return authority && authoritys_key;
}

/* Python 3.13 takes no certificate without the key identifiers and the key's usage. */
bool ef_tls_accept(struct ef_client_connection *client, const json_t *settings, const char *host)
{
    EF_FREE char *name = ef_format("%s:%s", ef_certificate_kind_of(host), host);
    const char *const extensions[] = {"basicConstraints",
                                      "critical,CA:FALSE",
                                      "keyUsage",
                                      "critical,digitalSignature",
                                      "extendedKeyUsage",
                                      "serverAuth",
                                      "subjectAltName",
                                      name,
                                      "subjectKeyIdentifier",
                                      "hash",
                                      "authorityKeyIdentifier",
                                      "keyid",
                                      NULL};
    EVP_PKEY *key = NULL;
    X509 *certificate = prepare(settings) ? ef_certificate_make("envfence broker", extensions,
                                                                authority, authoritys_key, &key)
                                          : NULL;

    ef_client_set_patience(client, HANDSHAKE_SECONDS);
    client->tls = certificate ? SSL_new(context) : NULL;

    bool is_ready = client->tls && SSL_use_cert_and_key(client->tls, certificate, key, NULL, 1) &&
                    SSL_set_fd(client->tls, client->fd);

    X509_free(certificate);
    EVP_PKEY_free(key);
    return is_ready && SSL_accept(client->tls) == 1;
}
