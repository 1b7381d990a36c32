/*
 * envfence-authority HOST...
 *
 * Prints a new CA that is valid for those hosts alone, and then its key, in PEM. `run` needs it
 * before its command starts. If standard input has an earlier CA, the new one has its name and its
 * key. It is not a part of the broker, whose libraries take longer to load than all of `run` does.
 */
#include <openssl/pem.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "broker/certificates.h"

/* A kind of name that no constraint mentions would be free. */
static char *write_constraints(char **hosts)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    int addresses = 0;

    if (!out)
        exit(EXIT_FAILURE);
    fputs("critical,permitted;DNS:envfence.invalid", out);
    for (; *hosts; hosts++) {
        int is_address = strcmp(ef_certificate_kind_of(*hosts), "IP") == 0;

        fprintf(out, is_address ? ",permitted;IP:%s/255.255.255.255" : ",permitted;DNS:%s", *hosts);
        addresses += is_address;
    }
    if (addresses == 0)
        fputs(",excluded;IP:0.0.0.0/0.0.0.0,excluded;IP:0:0:0:0:0:0:0:0/0:0:0:0:0:0:0:0", out);
    fclose(out);
    return text;
}

int main(int argc, char **argv)
{
    EVP_PKEY *key = NULL;
    char name[64];

    if (argc < 1 || isatty(STDIN_FILENO))
        return 2;
    prctl(PR_SET_DUMPABLE, 0);
    OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_LOAD_CRYPTO_STRINGS |
                            OPENSSL_INIT_NO_ATEXIT,
                        NULL);
    snprintf(name, sizeof(name), "envfence run %d", getppid());
    if (ungetc(getchar(), stdin) != EOF) {
        X509 *earlier = PEM_read_X509(stdin, NULL, NULL, NULL);

        key = PEM_read_PrivateKey(stdin, NULL, NULL, NULL);
        if (!earlier || !key ||
            X509_NAME_get_text_by_NID(X509_get_subject_name(earlier), NID_organizationName, name,
                                      sizeof(name)) < 0)
            return EXIT_FAILURE;
    }

    const char *const extensions[] = {
        "basicConstraints",     "critical,CA:TRUE,pathlen:0", "keyUsage",
        "critical,keyCertSign", "subjectKeyIdentifier",       "hash",
        "nameConstraints",      write_constraints(argv + 1),  NULL};
    X509 *authority = ef_certificate_make(name, extensions, NULL, NULL, &key);

    return !authority || !PEM_write_X509(stdout, authority) ||
           !PEM_write_PrivateKey(stdout, key, NULL, NULL, 0, NULL, NULL) || fflush(stdout) != 0;
}
