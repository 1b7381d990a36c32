#include "policy/resolve/programs.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "automaton/pattern.h"
#include "base/descriptor.h"
#include "base/file.h"

#define VISITS_MAX 20000
#define FIRST_LINE_MAX 256 /* as much of a script as the kernel looks at */

struct search {
    const char *program;
    struct ef_strings *found;
    size_t visits;
};

static void add_pattern(struct search *search, const char *pattern)
{
    if (ef_pattern_covers(search->program, pattern))
        return;
    for (size_t i = 0; i < search->found->count; i++) {
        if (ef_pattern_covers(search->found->items[i], pattern))
            return;
    }
    ef_strings_add(search->found, pattern);
}

/* Resolves the longest literal folder that exists, so that a program installed later matches. */
static void resolve_folder(struct search *search)
{
    const char *rest;
    EF_FREE char *prefix = ef_pattern_prefix(search->program, &rest);

    for (size_t end = strlen(prefix); end > 1; end--) {
        if (prefix[end - 1] != '/')
            continue;

        EF_FREE char *folder = ef_copy(prefix, end);
        EF_FREE char *real = realpath(folder, NULL);

        if (!real)
            continue;

        EF_FREE char *literal = ef_format("%s/%s", real[1] ? real : "", prefix + end);
        EF_FREE char *quoted = ef_pattern_quote(literal);
        EF_FREE char *pattern = ef_format("%s%s", quoted, rest);

        add_pattern(search, pattern);
        return;
    }
}

static void add_children(struct search *search, const char *folder, const char *pattern,
                         struct ef_strings *paths)
{
    EF_AUTO(ef_strings_clear) struct ef_strings names = {0};

    if (ef_pattern_is_exact(pattern)) {
        EF_FREE char *name = ef_pattern_prefix(pattern, NULL);

        ef_strings_add(&names, name);
    } else if (search->visits <= VISITS_MAX) {
        ef_folder_list(AT_FDCWD, *folder ? folder : "/", &names);
        search->visits += names.count;
    }
    for (size_t i = 0; i < names.count; i++) {
        if (ef_pattern_matches(pattern, names.items[i])) {
            EF_FREE char *path = ef_format("%s/%s", folder, names.items[i]);

            ef_strings_add(paths, path);
        }
    }
}

/*
 * A star may span folders, but looking for all that /home/STAR/bin/tool could mean would read every
 * home. So this takes each star for one level, as a shell does, and only a final one for more.
 */
static struct ef_strings expand(struct search *search)
{
    struct ef_strings paths = {0};
    struct stat status;

    ef_strings_add(&paths, "");
    for (const char *at = search->program; *at == '/';) {
        EF_AUTO(ef_strings_clear) struct ef_strings folders = paths;
        EF_FREE char *component = ef_copy(at + 1, strcspn(at + 1, "/"));

        paths = (struct ef_strings){0};
        for (size_t i = 0; i < folders.count; i++)
            add_children(search, folders.items[i], component, &paths);
        at += 1 + strlen(component);
    }
    if (search->program[ef_pattern_stem_length(search->program)] == '\0')
        return paths;
    for (size_t i = 0; i < paths.count; i++) {
        if (lstat(paths.items[i], &status) == 0 && S_ISDIR(status.st_mode))
            add_children(search, paths.items[i], "*", &paths);
    }
    return paths;
}

bool ef_program_resolve(const char *program, struct ef_strings *patterns)
{
    struct search search = {.program = program, .found = patterns};
    struct stat status;

    if (program[0] != '/')
        return true;
    resolve_folder(&search);

    EF_AUTO(ef_strings_clear) struct ef_strings paths = expand(&search);

    /* A search that was cut short is dropped, as its result depends on the order in the folders. */
    if (search.visits > VISITS_MAX)
        return false;
    for (size_t i = 0; i < paths.count; i++) {
        EF_FREE char *real = realpath(paths.items[i], NULL);

        if (real && stat(real, &status) == 0 && S_ISREG(status.st_mode)) {
            EF_FREE char *pattern = ef_pattern_quote(real);

            add_pattern(&search, pattern);
        }
    }
    return true;
}

void ef_shebang_clear(struct ef_shebang *shebang)
{
    free(shebang->interpreter);
    free(shebang->command);
}

bool ef_shebang_read(const char *path, struct ef_shebang *shebang)
{
    EF_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    char line[FIRST_LINE_MAX + 1] = "";
    char *rest = NULL;

    if (read(fd, line, FIRST_LINE_MAX) < 2 || strncmp(line, "#!", 2) != 0)
        return false;
    line[strcspn(line, "\n")] = '\0';

    const char *word = strtok_r(line + 2, " \t", &rest);

    shebang->interpreter = ef_strdup(word ? word : "");
    if (strcmp(basename(shebang->interpreter), "env") != 0)
        return true;
    while ((word = strtok_r(NULL, " \t", &rest)) && (word[0] == '-' || strchr(word, '=')))
        ;
    shebang->command = word ? ef_strdup(word) : NULL;
    return true;
}

bool ef_program_runs_anything(const char *pattern)
{
    static const char *const names[] = {
        "ash",  "awk",  "bash",  "bun",  "bunx", "busybox", "csh",  "dash",  "deno",   "dotnet",
        "env",  "fish", "gawk",  "java", "ksh",  "lua",     "mawk", "mksh",  "node",   "nodejs",
        "npm",  "npx",  "perl",  "php",  "pipx", "pnpm",    "pnpx", "pwsh",  "python", "pypy",
        "ruby", "sh",   "tclsh", "tcsh", "tsx",  "uv",      "uvx",  "xargs", "yarn",   "zsh",
    };
    const char *base = basename(pattern);
    size_t length = strlen(base);

    while (length > 0 && strchr("0123456789.-*?", base[length - 1]))
        length--;
    for (size_t i = 0; i < EF_COUNT(names); i++) {
        if (strlen(names[i]) == length && memcmp(names[i], base, length) == 0)
            return true;
    }

    /* A pattern such as one for all of /usr/bin names the shell too. */
    return ef_pattern_matches(pattern, "/usr/bin/bash") || ef_pattern_matches(pattern, "/bin/sh");
}

bool ef_program_is_general(const char *path)
{
    static const char *const names[] = {
        "cat", "coreutils", "cp", "cut", "dd", "diff", "grep", "head", "jq", "less", "ln", "mv",
        "printenv", "rg", "sed", "sort", "tail", "tar", "tee", "tr", "wc",
        /* Given the session bus, these start any command outside the fence, or print any key. */
        "busctl", "dbus-send", "flatpak-spawn", "gdbus", "qdbus", "secret-tool", "systemctl",
        "systemd-run"};

    for (size_t i = 0; i < EF_COUNT(names); i++) {
        if (strcmp(basename(path), names[i]) == 0)
            return true;
    }
    return ef_program_runs_anything(path);
}
