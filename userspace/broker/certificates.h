/* The certificates of a run: its CA, and one for each host that the broker stands in for. */
#pragma once

#include <openssl/x509.h>

/*
 * Makes a certificate of `*key`, or of a new key if that is NULL. `extensions` are pairs of a name
 * and a value as in x509v3_config(5), and end with NULL. With no `issuer` it signs itself. Returns
 * NULL on failure.
 */
X509 *ef_certificate_make(const char *organisation, const char *const *extensions, X509 *issuer,
                          EVP_PKEY *issuers_key, EVP_PKEY **key);

/* "IP" or "DNS", as OpenSSL writes the kind of a name. */
const char *ef_certificate_kind_of(const char *host);
