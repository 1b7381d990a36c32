#include "policy/resolve/dependencies.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "automaton/pattern.h"
#include "base/file.h"
#include "base/text.h"
#include "policy/path_pattern.h"
#include "policy/policy.h"
#include "policy/resolve/program_code.h"
#include "policy/resolve/shell_script.h"
#include "policy/resolve/version_managers.h"

#define BLANKS " \t\r"

static const struct {
    const char *pattern;
    enum ef_content content;
} known_names[] = {
    {"*/.bashrc", EF_CONTENT_SHELL},         {"*/.bash_profile", EF_CONTENT_SHELL},
    {"*/.bash_login", EF_CONTENT_SHELL},     {"*/.bash_logout", EF_CONTENT_SHELL},
    {"*/.bash_aliases", EF_CONTENT_SHELL},   {"*/.profile", EF_CONTENT_SHELL},
    {"*/.?profile", EF_CONTENT_SHELL},       {"*/.zshenv", EF_CONTENT_SHELL},
    {"*/.zlog*", EF_CONTENT_SHELL},          {"*/.*shrc", EF_CONTENT_SHELL},
    {"*/.xinitrc", EF_CONTENT_SHELL},        {"*/.xsession*", EF_CONTENT_SHELL},
    {"*/fish/*.fish", EF_CONTENT_SHELL},     {"*/.gitconfig", EF_CONTENT_GIT_CONFIG},
    {"*/git/config", EF_CONTENT_GIT_CONFIG}, {"*/.ssh/config", EF_CONTENT_SSH_CONFIG},
};

static enum ef_content content_of(const char *path)
{
    const char *git_config = getenv("GIT_CONFIG_GLOBAL");
    struct stat file;

    for (size_t i = 0; i < EF_COUNT(known_names); i++) {
        if (ef_pattern_matches(known_names[i].pattern, path))
            return known_names[i].content;
    }
    if (git_config && strcmp(git_config, path) == 0)
        return EF_CONTENT_GIT_CONFIG;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && (file.st_mode & 0111)
               ? EF_CONTENT_PROGRAM
               : EF_CONTENT_OTHER;
}

void ef_dependencies_add(struct ef_dependencies *dependencies, const char *pattern)
{
    EF_AUTO(ef_strings_clear) struct ef_strings paths = {0};
    EF_FREE char *inside = ef_format("%s/*.fish", pattern);

    ef_path_glob(pattern, &paths);
    if (strcmp(basename(pattern), "conf.d") == 0)
        ef_path_glob(inside, &paths);
    for (size_t i = 0; i < paths.count; i++) {
        EF_FREE char *quoted = ef_path_quote(paths.items[i]);
        enum ef_content content = content_of(paths.items[i]);

        if (content != EF_CONTENT_OTHER)
            ef_set_add(&dependencies->found[content], quoted);
    }
}

static char *folder_of(const char *path)
{
    return ef_copy(path, (size_t)(basename(path) - 1 - path));
}

static void read_shell(struct ef_dependencies *dependencies, const char *path, const char *text)
{
    EF_AUTO(ef_script_uses_clear) struct ef_script_uses uses = {0};
    EF_FREE char *real = realpath(path, NULL);
    EF_FREE char *folder = folder_of(real ? real : path);

    ef_shell_script_read(text, folder, dependencies->variables, &uses);
    for (size_t i = 0; i < uses.sourced.list.count; i++) {
        const char *sourced = uses.sourced.list.items[i];
        EF_FREE char *compiled = ef_format("%s.zwc", sourced);

        if (strncmp(sourced, "/dev/", strlen("/dev/")) == 0)
            continue;
        ef_set_add(&dependencies->found[EF_CONTENT_SHELL], sourced);
        /* zsh takes that in the file's place. */
        if (strstr(path, "zsh") || strstr(sourced, "zsh"))
            ef_set_add(&dependencies->found[EF_CONTENT_OTHER], compiled);
    }
}

/* `pattern` starts with `/` or `~/`, or else from `folder`. Without a folder it is then skipped. */
static void add_named(struct ef_set *found, const char *pattern, const char *folder)
{
    bool is_at_home = strncmp(pattern, "~/", 2) == 0;
    const char *base = *pattern == '/' ? "" : is_at_home ? getenv("HOME") : folder;
    EF_FREE char *rest = ef_format("/%s", pattern + (is_at_home ? 2 : *pattern == '/'));
    EF_FREE char *whole = base && *pattern ? ef_path_join(base, rest) : NULL;

    if (whole && strcmp(whole, "/dev/null") != 0)
        ef_set_add(found, whole);
}

/* Returns the next value of a line, which double quotes may hold together, and cuts it off there.
 */
static char *take_value(char **line, const char *ends)
{
    char *value = *line + strspn(*line, BLANKS "=");
    bool is_quoted = *value == '"';

    *line = value + is_quoted;
    value = strsep(line, is_quoted ? "\"" : ends);
    for (size_t length = strlen(value); length > 0 && strchr(BLANKS "/", value[length - 1]);)
        value[--length] = '\0';
    return value;
}

static bool take_key(char **line, const char *key)
{
    size_t length = strlen(key);

    *line += strspn(*line, BLANKS);
    if (strncasecmp(*line, key, length) != 0 || !(*line)[length] ||
        !strchr(BLANKS "=", (*line)[length]))
        return false;
    *line += length;
    return true;
}

static void read_git_config(struct ef_dependencies *dependencies, const char *path, char *text)
{
    EF_FREE char *folder = folder_of(path);
    bool includes = false;

    for (char *line; (line = strsep(&text, "\n"));) {
        line += strspn(line, BLANKS);
        if (*line == '[' && strchr(line, ']')) {
            includes = strncasecmp(line, "[include", strlen("[include")) == 0;
            line = strrchr(line, ']') + 1;
        }

        bool is_included = includes && take_key(&line, "path");

        if (!is_included && !take_key(&line, "hooksPath") && !take_key(&line, "templateDir"))
            continue;

        EF_FREE char *pattern = ef_path_quote(take_value(&line, "#;"));

        add_named(&dependencies->found[is_included ? EF_CONTENT_GIT_CONFIG : EF_CONTENT_OTHER],
                  pattern, is_included ? folder : NULL);
    }
}

static void read_ssh_config(struct ef_dependencies *dependencies, char *text)
{
    EF_FREE char *folder = ef_path_at_home(".ssh");

    for (char *line; (line = strsep(&text, "\n"));) {
        for (bool includes = take_key(&line, "Include"); includes && line;) {
            const char *pattern = take_value(&line, BLANKS);

            includes = *pattern != '#';
            if (includes && ef_pattern_is_valid(pattern) && !strchr(pattern, '='))
                add_named(&dependencies->found[EF_CONTENT_SSH_CONFIG], pattern, folder);
        }
    }
}

static void read_file(struct ef_dependencies *dependencies, enum ef_content content,
                      const char *path)
{
    if (content == EF_CONTENT_PROGRAM) {
        ef_program_find_code(dependencies, path);
        return;
    }
    if (content == EF_CONTENT_NODE_PACKAGE) {
        ef_node_package_find_code(dependencies, path);
        return;
    }

    EF_FREE char *text = ef_dependency_read(path);
    size_t mark = strlen(EF_BYTE_ORDER_MARK);
    char *start = text && strncmp(text, EF_BYTE_ORDER_MARK, mark) == 0 ? text + mark : text;

    if (text && content == EF_CONTENT_SHELL)
        read_shell(dependencies, path, start);
    else if (text && content == EF_CONTENT_GIT_CONFIG)
        read_git_config(dependencies, path, start);
    else if (text)
        read_ssh_config(dependencies, start);
}

void ef_dependencies_follow(struct ef_dependencies *dependencies)
{
    size_t done[EF_CONTENT_COUNT] = {0};

    /* Reading one sort can add to an earlier one, so each find starts the round again. */
    for (enum ef_content content = EF_CONTENT_SHELL; content < EF_CONTENT_COUNT;) {
        EF_AUTO(ef_strings_clear) struct ef_strings paths = {0};

        if (done[content] == dependencies->found[content].list.count ||
            done[content] > EF_RULES_MAX) {
            content++;
            continue;
        }
        ef_path_glob(dependencies->found[content].list.items[done[content]++], &paths);
        for (size_t i = 0; i < paths.count; i++) {
            EF_FREE char *real = realpath(paths.items[i], NULL);

            /* All the shims of one manager may have one real path. */
            if (real && content == EF_CONTENT_PROGRAM)
                ef_shim_find_code(dependencies, paths.items[i]);
            if (real && ef_set_add(dependencies->read, real))
                read_file(dependencies, content, paths.items[i]);
        }
        content = EF_CONTENT_SHELL;
    }
}
