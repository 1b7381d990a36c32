#include "broker/certificates.h"

#include <arpa/inet.h>
#include <openssl/x509v3.h>
#include <stdbool.h>
#include <sys/random.h>

#define DAY (24L * 60 * 60)
#define DAYS_VALID 390 /* clients refuse more than 398 */

static bool add_extensions(X509 *certificate, X509 *issuer, const char *const *extensions)
{
    X509V3_CTX context;
    bool is_added = true;

    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    for (; is_added && *extensions; extensions += 2) {
        X509_EXTENSION *extension = X509V3_EXT_nconf(NULL, &context, extensions[0], extensions[1]);

        is_added = extension && X509_add_ext(certificate, extension, -1);
        X509_EXTENSION_free(extension);
    }
    return is_added;
}

/* It has no common name, which some clients would hold to the CA's constraints on names. */
X509 *ef_certificate_make(const char *organisation, const char *const *extensions, X509 *issuer,
                          EVP_PKEY *issuers_key, EVP_PKEY **key)
{
    X509 *made = X509_new();
    uint64_t serial = 0;

    *key = *key ? *key : EVP_EC_gen("P-256");
    if (made && *key && getrandom(&serial, sizeof(serial), 0) == sizeof(serial) &&
        X509_set_version(made, X509_VERSION_3) &&
        ASN1_INTEGER_set_uint64(X509_get_serialNumber(made), serial >> 1 | 1) &&
        X509_gmtime_adj(X509_getm_notBefore(made), -DAY) &&
        X509_gmtime_adj(X509_getm_notAfter(made), DAYS_VALID * DAY) &&
        X509_NAME_add_entry_by_txt(X509_get_subject_name(made), "O", MBSTRING_ASC,
                                   (const unsigned char *)organisation, -1, -1, 0) &&
        X509_set_issuer_name(made, X509_get_subject_name(issuer ? issuer : made)) &&
        X509_set_pubkey(made, *key) && add_extensions(made, issuer ? issuer : made, extensions) &&
        X509_sign(made, issuer ? issuers_key : *key, EVP_sha256()))
        return made;
    X509_free(made);
    return NULL;
}

const char *ef_certificate_kind_of(const char *host)
{
    return inet_pton(AF_INET, host, &(struct in_addr){0}) == 1 ? "IP" : "DNS";
}
