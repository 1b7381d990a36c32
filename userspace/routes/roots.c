#include "routes/roots.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "policy/resolve/found_files.h"
#include "routes/user_settings.h"
#include "routes/variables.h"

void ef_roots_list(struct ef_strings *paths)
{
    static const char *const keys[EF_SETTINGS_OF_COUNT] = {
        [EF_SETTINGS_OF_GIT] = "sslCAInfo",        [EF_SETTINGS_OF_NPM] = "cafile",
        [EF_SETTINGS_OF_YARN] = "httpsCaFilePath", [EF_SETTINGS_OF_PIP] = "cert",
        [EF_SETTINGS_OF_CARGO] = "cainfo",         [EF_SETTINGS_OF_AWS] = "ca_bundle"};
    EF_AUTO(ef_strings_clear) struct ef_strings written = {0};
    const char *gitlab = getenv("CI_SERVER_TLS_CA_FILE");

    for (const char *const *name = ef_variables_of_roots; *name; name++) {
        const char *value = getenv(*name);

        ef_strings_add(&written, value ? value : "");
    }
    /* GitLab's runner names this file in the repository's settings, which are not trusted here. */
    if (gitlab)
        ef_strings_add(&written, gitlab);
    for (enum ef_settings_of client = 0; client < EF_SETTINGS_OF_COUNT; client++) {
        EF_FREE char *text = ef_user_settings_read(client);

        ef_settings_find(text, keys[client], &written);
    }
    for (size_t i = 0; i < written.count; i++) {
        EF_FREE char *at_home =
            strncmp(written.items[i], "~/", 2) == 0 ? ef_path_at_home(written.items[i] + 2) : NULL;
        EF_FREE char *real =
            *written.items[i] ? realpath(at_home ? at_home : written.items[i], NULL) : NULL;

        if (real)
            ef_strings_add_once(paths, real);
    }
}

/* A file of CAs may hold its owner's key too, and a variable may name any file at all. */
static void write_certificates(FILE *out, const char *text)
{
    static const char last[] = "-----END CERTIFICATE-----";

    for (const char *end;
         text && (text = strstr(text, "-----BEGIN CERTIFICATE-----")) && (end = strstr(text, last));
         text = end)
        fprintf(out, "%.*s%s\n", (int)(end - text), text, last);
}

char *ef_roots_join(const struct ef_strings *paths, const char *ours, bool with_system)
{
    static const char *const systems[] = {"/etc/ssl/certs/ca-certificates.crt",
                                          "/etc/pki/tls/certs/ca-bundle.crt",
                                          "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};
    EF_FREE char *system = NULL;
    char *joined = NULL;
    size_t size = 0;
    FILE *out = ef_open_memstream(&joined, &size);

    for (size_t i = 0; with_system && !system && i < EF_COUNT(systems); i++)
        system = ef_dependency_read(systems[i]);
    write_certificates(out, ours);
    for (size_t i = 0; i < paths->count; i++) {
        EF_FREE char *text = ef_dependency_read(paths->items[i]);

        write_certificates(out, text);
    }
    fclose(out);

    EF_FREE char *own = joined;
    size_t length = system ? strlen(system) : 0;
    char *all = ef_resize(EF_TAKE(system), length + size + 2, 1);

    stpcpy(stpcpy(all + length, "\n"), own);
    return all;
}
