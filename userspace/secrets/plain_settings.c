#include "secrets/plain_settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "policy/load/withheld.h"
#include "secrets/names.h"
#include "secrets/values.h"

#define DIGITS "0123456789"
#define NUMBER_DIGITS_MAX 5
#define VALUE_SIZE_MAX 4096

// clang-format off
static const char *const usual_words[] = {
    "true", "false", "yes", "no", "y", "n", "on", "off", "enabled", "disabled", "none", "null",
    "auto", "always", "never", "default", "all", "strict", "latest", "stable", "nightly", "lts",
    "development", "dev", "test", "testing", "staging", "production", "prod", "local", "localhost",
    "debug", "release", "trace", "info", "warn", "warning", "error", "fatal", "verbose", "quiet",
    "silent", "full", "json", "text", "plain", "utf-8", "utf8", "c", "utc", "light", "dark",
    "ignore", "sccache", "ccache", NULL};

/* All are matched in capitals, since npm reads its variables in either case. */
static const char *const registries[] = {
    "NPM_CONFIG_*REGISTRY", "YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER", "PNPM_CONFIG_REGISTRY",
    "BUN_CONFIG_REGISTRY", "COREPACK_NPM_REGISTRY", "JSR_URL", "*NODEJS_ORG_MIRROR",
    "PIP_FIND_LINKS", "PIPENV_PYPI_MIRROR", "UV_INDEX", "UV_DEFAULT_INDEX", "UV_FIND_LINKS",
    "UV_*_MIRROR", "PDM_PYPI_URL", "POETRY_REPOSITORIES_*_URL", "TWINE_REPOSITORY_URL",
    "CONDA_CHANNEL_ALIAS", "CARGO_REGISTRIES_*_INDEX", "RUSTUP_DIST_SERVER",
    "RUSTUP_UPDATE_ROOT", "BUNDLE_MIRROR__*", "HEX_MIRROR", "PUB_HOSTED_URL", "HF_ENDPOINT",
    "FLUTTER_STORAGE_BASE_URL", "MVNW_REPOURL", "PLAYWRIGHT_DOWNLOAD_HOST", "ELECTRON_MIRROR", NULL};

static const char *const of_options[] = {
    "NODE_OPTIONS", "JAVA_OPTS", "JAVA_TOOL_OPTIONS", "MAVEN_OPTS", "GRADLE_OPTS", "GOFLAGS",
    "RUSTFLAGS", "RUSTDOCFLAGS", "MAKEFLAGS", "RUBYOPT", "PYTEST_ADDOPTS", NULL};

static const char *const well_known[] = {
    /* Which environment, and which of the project's settings */
    "NODE_ENV", "BABEL_ENV", "APP_ENV", "RAILS_ENV", "RACK_ENV", "MIX_ENV", "FLASK_ENV", "FLASK_APP",
    "DJANGO_SETTINGS_MODULE", "SPRING_PROFILES_ACTIVE", "ASPNETCORE_ENVIRONMENT",
    "DOTNET_ENVIRONMENT", "GIN_MODE", "COMPOSE_PROJECT_NAME", "COMPOSE_PROFILES", "COMPOSE_FILE",
    /* Logging */
    "DEBUG", "LOG_LEVEL", "RUST_LOG", "RUST_BACKTRACE", "TF_LOG", "GODEBUG", "PAGER", "GIT_PAGER",
    /* Compilers and runtimes */
    "GOOS", "GOARCH", "GOEXPERIMENT", "GOINSECURE", "GOVCS", "CARGO_BUILD_TARGET", "CMAKE_BUILD_TYPE",
    "CMAKE_GENERATOR", "PYTHONIOENCODING", "MPLBACKEND", "CUDA_VISIBLE_DEVICES", "UV_PYTHON",
    "DOCKER_DEFAULT_PLATFORM",
    /* The package managers' safety switches, whose values are not all on or off */
    "NPM_CONFIG_BEFORE", "NPM_CONFIG_AUDIT_LEVEL", "NPM_CONFIG_*RELEASE_AGE*", "NPM_CONFIG_OMIT",
    "NPM_CONFIG_SAVE_PREFIX", "YARN_CHECKSUM_BEHAVIOR", "PIP_ONLY_BINARY", "PIP_NO_BINARY",
    "PIP_UPLOADED_PRIOR_TO", "UV_EXCLUDE_NEWER", "UV_INDEX_STRATEGY", "UV_LINK_MODE",
    "UV_NO_BUILD_PACKAGE", "UV_PYTHON_PREFERENCE", "UV_PYTHON_DOWNLOADS", "CARGO_REGISTRY_DEFAULT",
    "TWINE_REPOSITORY", "BUNDLE_WITHOUT", "CONDA_CHANNELS", "CONDA_CHANNEL_PRIORITY", NULL};

/* Each is of no use without a descriptor, a socket or other variables that do not come in. */
static const char *const incomplete[] = {
    "*_FD", "*_FDS", "*_PID", "*ASKPASS*", "GIT_CONFIG_COUNT", "GIT_SSH*", "MAKELEVEL", "XAUTHORITY",
    "CLAUDECODE", "ENVFENCE_*", NULL};
// clang-format on

static char *in_capitals(const char *text)
{
    char *copy = ef_strdup(text);

    for (char *at = copy; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    return copy;
}

static bool is_usual_word(const char *value)
{
    for (const char *const *word = usual_words; *word; word++) {
        if (strcasecmp(value, *word) == 0)
            return true;
    }
    return false;
}

/* Such as 3000, 512m, 30s or 3.12.1 */
static bool is_small_number(const char *value)
{
    static const char *const units[] = {"",   "k",  "m", "g", "kb", "mb",
                                        "gb", "ms", "s", "h", "d",  "%"};

    value += *value == 'v' || *value == '-';
    for (int parts = 0; parts < 4; parts++, value++) {
        size_t digits = strspn(value, DIGITS);

        if (digits == 0 || digits > (parts == 0 ? NUMBER_DIGITS_MAX : 3))
            return false;
        value += digits;
        for (size_t i = 0; i < EF_COUNT(units); i++) {
            if (strcasecmp(value, units[i]) == 0)
                return true;
        }
        if (*value != '.')
            return false;
    }
    return false;
}

static bool has_random_part(const char *text, const char *separators)
{
    EF_FREE char *copy = ef_strdup(text);

    for (char *rest = copy, *part; (part = strsep(&rest, separators));) {
        if (ef_value_looks_random(part) || ef_value_is_random(part, strlen(part)))
            return true;
    }
    return false;
}

/* A list may also name folders that are missing, as most do. A socket would be closed anyway. */
static bool is_list_of_paths(const char *value)
{
    EF_FREE char *copy = ef_strdup(value);
    bool one_exists = false;
    struct stat file;

    for (char *rest = copy, *path; (path = strsep(&rest, ":"));) {
        if (stat(path, &file) < 0) {
            if (*path && (*path != '/' || has_random_part(path, "/")))
                return false;
        } else if (S_ISDIR(file.st_mode) || S_ISREG(file.st_mode)) {
            one_exists = true;
        } else {
            return false;
        }
    }
    return one_exists;
}

/* Options and queries name what they hold. */
static bool mentions_credential(const char *text)
{
    static const char *const words[] = {"*PASS*=*",   "*PWD*=*",     "*TOKEN*=*",
                                        "*SECRET*=*", "*KEY*=*",     "*AUTH*=*",
                                        "*SIG*=*",    "*-PASSWORD*", NULL};
    EF_FREE char *capitals = in_capitals(text);

    return ef_any_pattern_matches(words, capitals);
}

/* The log-in of a service on this host is no secret. */
static bool is_local_url(const char *value)
{
    size_t scheme = strspn(value, "abcdefghijklmnopqrstuvwxyz" DIGITS "+-.:");

    if (scheme < 2 || value[scheme - 1] != ':' || strncmp(value + scheme, "//", 2) != 0)
        return false;

    const char *authority = value + scheme + 2;
    const char *path = authority + strcspn(authority, "/?#");
    const char *at = memrchr(authority, '@', (size_t)(path - authority));
    bool is_file = path == authority && strncmp(value, "sqlite", strlen("sqlite")) == 0;

    return (is_file || ef_host_is_local(at ? at + 1 : authority)) && !strpbrk(value, " \t\n,;") &&
           !strchr(path, '@') && !has_random_part(path, "/?&=#.") && !mentions_credential(path);
}

/* A host's name may have an account's number in it, so only what follows is looked at. */
static bool are_plain_words(const char *value)
{
    EF_FREE char *copy = ef_strdup(value);

    for (char *rest = copy, *word; (word = strsep(&rest, " ,"));) {
        const char *host = strstr(word, "://");
        const char *tail = host ? host + 3 + strcspn(host + 3, "/?") : word;

        if ((host && memchr(host, '@', (size_t)(tail - host))) || has_random_part(tail, "/?&=:"))
            return false;
    }
    return !mentions_credential(value) && !strpbrk(value, "{\n");
}

bool ef_name_chooses_registry(const char *name)
{
    EF_FREE char *capitals = in_capitals(name);

    return ef_any_pattern_matches(registries, capitals);
}

bool ef_variable_is_setting(const char *name, const char *value)
{
    EF_FREE char *capitals = in_capitals(name);

    if (strlen(value) > VALUE_SIZE_MAX || ef_any_pattern_matches(incomplete, capitals))
        return false;
    if ((ef_any_pattern_matches(well_known, capitals) ||
         (ef_any_pattern_matches(registries, capitals) && strstr(value, "://")) ||
         (ef_any_pattern_matches(of_options, capitals) && *value == '-')) &&
        are_plain_words(value))
        return true;
    return !*value || is_usual_word(value) || is_small_number(value) || is_local_url(value) ||
           is_list_of_paths(value);
}
