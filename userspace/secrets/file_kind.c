#include "secrets/file_kind.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"

/*
 * Each list has a blank before and after every word, so that one strstr looks a word up. A search
 * asks about every file of a project.
 */
static const char source_extensions[] =
    " c h cc cpp cxx hpp m cs java kt kts scala groovy go rs swift py pyi rb php pl pm lua el vim "
    "js mjs"
    " cjs jsx ts tsx mts vue svelte css scss less html htm svg md mdx rst tex po pot sql csv tsv "
    "map lock"
    " sum snap ipynb patch diff proto dart ex exs erl hs ml r xsd xsl pub crt ";
static const char settings_extensions[] =
    " json jsonc json5 yaml yml toml ini cfg cnf conf config properties xml plist tfvars hcl tf rc"
    " service desktop http ovpn nmconnection key pem tfstate ";
static const char script_extensions[] = " sh bash zsh ksh csh fish nu ps1 bat cmd mk ";
static const char leftover_extensions[] = " swp swo swn bak backup old orig save tmp rej ";
static const char example_extensions[] = " example sample template tmpl dist defaults ";
static const char key_store_extensions[] = " p12 pfx jks keystore kdbx ppk keytab ";
static const char not_text_extensions[] =
    " png jpg jpeg gif webp ico bmp tiff avif pdf mp3 mp4 "
    "mov mkv wav ogg webm ttf otf woff woff2 eot zip"
    " gz tgz xz bz2 zst 7z tar jar war whl deb rpm iso img o "
    "a so dll exe dylib class pyc wasm rlib mo"
    " node zwc pack parquet npy onnx sqlite-wal sqlite-shm db-wal db-shm safetensors gguf pt ";
static const char profile_names[] = " .profile .bashrc .bash_profile .bash_login .bash_logout "
                                    ".bash_aliases .zshrc .zshenv .zprofile"
                                    " .zlogin .kshrc .mkshrc .cshrc .tcshrc .login .xprofile "
                                    ".xinitrc .xsessionrc config.fish fish_variables ";
static const char env_names[] = " .dev.vars .flaskenv .secrets .pam_environment .netrc _netrc "
                                ".authinfo .pgpass pgpass.conf credentials ";
static const char settings_names[] =
    " config secrets secret token password settings kubeconfig hosts ";
static const char script_names[] = " makefile dockerfile containerfile justfile procfile ";
static const char source_names[] = " configure changes changelog news license copying "
                                   "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml ";

static bool is_listed(const char *list, const char *word)
{
    size_t length = strlen(word);
    char needle[32] = " ";

    if (length == 0 || length + 3 > sizeof(needle))
        return false;
    for (size_t i = 0; i < length; i++)
        needle[i + 1] = (char)tolower((unsigned char)word[i]);
    needle[length + 1] = ' ';
    return strstr(list, needle);
}

static const char *extension_of(const char *name)
{
    const char *dot = strrchr(name, '.');

    return dot && dot != name ? dot + 1 : "";
}

static bool is_leftover(const char *name)
{
    size_t length = strlen(name);

    return length > 1 &&
           (strchr("~#", name[length - 1]) || is_listed(leftover_extensions, extension_of(name)));
}

static bool is_history(const char *name)
{
    size_t length = strlen(name);
    size_t ending = strlen("history");

    return (length >= ending && strcasecmp(name + length - ending, "history") == 0) ||
           strcmp(name, ".histfile") == 0 || strcmp(name, ".viminfo") == 0 ||
           strncmp(name, ".aider.chat.", 12) == 0;
}

bool ef_path_is_transcript(const char *path)
{
    static const char *const folders[] = {"/.claude/projects",
                                          "/file-history",
                                          "/shell-snapshots",
                                          "/session-env",
                                          "/paste-cache",
                                          "/tool-results",
                                          "/shell_snapshots",
                                          "/.codex/log",
                                          "/.claude/debug",
                                          "/.codex/sessions",
                                          "/archived_sessions",
                                          "/.gemini/tmp",
                                          "/.copilot/session-state",
                                          "/.copilot/logs",
                                          "/.cursor/chats",
                                          "/.cursor/projects",
                                          "/.config/cursor/chats",
                                          "/share/amp/threads",
                                          "/.cache/amp/logs",
                                          "/share/goose/sessions",
                                          "/state/goose",
                                          "/share/opencode/log",
                                          "/opencode/tool-output",
                                          "/opencode/storage"};

    bool may_match = strstr(path, "/.") || strstr(path, "/opencode/");

    for (size_t i = 0; may_match && i < EF_COUNT(folders); i++) {
        const char *found = strstr(path, folders[i]);

        if (found && strchr("/", found[strlen(folders[i])]))
            return true;
    }
    return strcmp(basename(path), "history.jsonl") == 0;
}

static bool is_env_name(const char *name)
{
    return (strncmp(name, ".env", 4) == 0 &&
            (!isalpha((unsigned char)name[4]) || name[4] == 'r')) ||
           strcmp(extension_of(name), "env") == 0 ||
           strncmp(name, "secrets.", strlen("secrets.")) == 0 ||
           (*name == '.' && strstr(name, "credentials")) || is_listed(env_names, name);
}

/* A translation has a text for `password`, which is none. */
static bool is_translation(const char *path)
{
    return strstr(path, "/locale") || strstr(path, "/i18n/") || strstr(path, "/translations/") ||
           strstr(path, "/lang/");
}

/* Of a leftover, the name of the file that it was made from counts. */
static enum ef_file_kind kind_of_leftover(const char *name)
{
    EF_FREE char *original = ef_strdup(name + (*name == '#' || strncmp(name, "..", 2) == 0));
    size_t length = strlen(original);

    original[strchr("~#", original[length - 1]) ? length - 1
                                                : length - strlen(extension_of(name)) - 1] = '\0';
    return is_leftover(original) ? EF_FILE_SETTINGS : ef_file_kind_of(original);
}

enum ef_file_kind ef_file_kind_of(const char *path)
{
    const char *name = basename(path);
    const char *extension = extension_of(name);

    if (is_listed(example_extensions, extension) || strstr(name, ".example.") ||
        strstr(name, ".sample."))
        return EF_FILE_EXAMPLE;
    if (is_history(name) || strcmp(extension, "log") == 0 || ef_path_is_transcript(path))
        return EF_FILE_LOG;
    if (strcmp(name, "local_settings.py") == 0 || strcmp(name, "wp-config.php") == 0)
        return EF_FILE_SCRIPT;
    if (is_listed(source_extensions, extension) || is_listed(source_names, name))
        return EF_FILE_SOURCE;
    if (is_leftover(name))
        return kind_of_leftover(name);
    if (is_env_name(name))
        return EF_FILE_ENV;
    if (is_listed(profile_names, name))
        return EF_FILE_PROFILE;
    if (is_listed(script_extensions, extension) || is_listed(script_names, name))
        return EF_FILE_SCRIPT;
    if (is_listed(settings_extensions, extension))
        return is_translation(path) ? EF_FILE_SOURCE : EF_FILE_SETTINGS;
    if (*name == '.' || is_listed(settings_names, name) || strcasestr(name, "secret") ||
        strcasestr(name, "password") || strcasestr(name, "token") || strcasestr(name, "credential"))
        return EF_FILE_SETTINGS;
    return EF_FILE_UNKNOWN;
}

bool ef_file_is_key_store(const char *path)
{
    return is_listed(key_store_extensions, extension_of(basename(path)));
}

bool ef_file_is_secret_as_a_whole(const char *path)
{
    const char *name = basename(path);

    return is_leftover(name) || is_history(name) || ef_path_is_transcript(path) ||
           ef_file_is_key_store(path) || is_listed(" tfstate log key ", extension_of(name));
}

bool ef_file_is_not_text(const char *path)
{
    return is_listed(not_text_extensions, extension_of(basename(path)));
}
