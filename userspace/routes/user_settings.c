#include "routes/user_settings.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "policy/resolve/found_files.h"

/* Each file lies below the variable's path if that is set, and else below the home. */
static const struct {
    enum ef_settings_of client;
    const char *variable;
    const char *moved;
    const char *usual;
} files[] = {
    {EF_SETTINGS_OF_GIT, "GIT_CONFIG_GLOBAL", "", ".gitconfig"},
    {EF_SETTINGS_OF_GIT, "XDG_CONFIG_HOME", "/git/config", ".config/git/config"},
    {EF_SETTINGS_OF_GIT, NULL, NULL, "/etc/gitconfig"},
    {EF_SETTINGS_OF_NPM, "NPM_CONFIG_USERCONFIG", "", ".npmrc"},
    {EF_SETTINGS_OF_NPM, "XDG_CONFIG_HOME", "/pnpm/rc", ".config/pnpm/rc"},
    {EF_SETTINGS_OF_YARN, NULL, NULL, ".yarnrc.yml"},
    {EF_SETTINGS_OF_PIP, "XDG_CONFIG_HOME", "/pip/pip.conf", ".config/pip/pip.conf"},
    {EF_SETTINGS_OF_PIP, "PIP_CONFIG_FILE", "", ".pip/pip.conf"},
    {EF_SETTINGS_OF_PIP, NULL, NULL, "/etc/pip.conf"},
    {EF_SETTINGS_OF_CARGO, "CARGO_HOME", "/config.toml", ".cargo/config.toml"},
    {EF_SETTINGS_OF_AWS, "AWS_CONFIG_FILE", "", ".aws/config"},
};

static void add_text(struct ef_strings *texts, const char *path)
{
    EF_FREE char *text = path ? ef_dependency_read(path) : NULL;

    if (text)
        ef_strings_add(texts, text);
}

/* People keep a machine's or an employer's settings of git in a file that the first includes. */
static void add_includes(struct ef_strings *texts)
{
    EF_AUTO(ef_strings_clear) struct ef_strings paths = {0};

    for (size_t i = 0; i < texts->count; i++)
        ef_settings_find(texts->items[i], "path", &paths);
    for (size_t i = 0; i < paths.count; i++) {
        const char *written = paths.items[i];
        EF_FREE char *path =
            *written == '/' ? ef_strdup(written)
                            : ef_path_at_home(written + (strncmp(written, "~/", 2) == 0 ? 2 : 0));

        add_text(texts, path);
    }
}

char *ef_user_settings_read(enum ef_settings_of client)
{
    EF_AUTO(ef_strings_clear) struct ef_strings texts = {0};

    for (size_t i = 0; i < EF_COUNT(files); i++) {
        if (files[i].client != client)
            continue;

        const char *moved = files[i].variable ? getenv(files[i].variable) : NULL;
        EF_FREE char *path = moved && *moved          ? ef_format("%s%s", moved, files[i].moved)
                             : *files[i].usual == '/' ? ef_strdup(files[i].usual)
                                                      : ef_path_at_home(files[i].usual);

        add_text(&texts, path);
    }
    if (client == EF_SETTINGS_OF_GIT)
        add_includes(&texts);
    return ef_strings_join(&texts, "\n");
}

void ef_settings_find(const char *text, const char *key, struct ef_strings *values)
{
    for (const char *line = text; *line; line = strchrnul(line, '\n'), line += *line == '\n') {
        const char *at = line + strspn(line, " \t");

        at += strncmp(at, "export ", strlen("export ")) == 0 ? strlen("export ") : 0;
        if (strncasecmp(at, key, strlen(key)) != 0)
            continue;
        at += strlen(key);
        at += strspn(at, " \t");
        if (*at != '=' && *at != ':')
            continue;
        at += 1 + strspn(at + 1, " \t\"'");

        size_t length = strcspn(at, "\"'#\r\n");

        while (length > 0 && strchr(" \t", at[length - 1]))
            length--;

        EF_FREE char *value = ef_copy(at, length);

        ef_strings_add(values, value);
    }
}

char *ef_settings_find_first(const char *text, const char *key)
{
    EF_AUTO(ef_strings_clear) struct ef_strings values = {0};

    ef_settings_find(text, key, &values);
    return values.count > 0 ? ef_strdup(values.items[0]) : NULL;
}
