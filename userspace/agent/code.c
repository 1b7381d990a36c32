#include "agent/code.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "automaton/pattern.h"
#include "base/digest.h"
#include "base/file.h"
#include "base/path.h"
#include "policy/path_pattern.h"
#include "policy/resolve/found_files.h"
#include "policy/resolve/lend_clients.h"
#include "policy/resolve/programs.h"

#define SHELL_SEPARATORS " \t\n;|&()<>`\"'"

void ef_code_clear(struct ef_code *code)
{
    ef_set_clear(&code->protected);
    free(code->cache);
}

static bool is_among(const char *word, const char *const *names)
{
    for (; *names; names++) {
        if (ef_pattern_matches(*names, basename(word)))
            return true;
    }
    return false;
}

#define IS_AMONG(word, ...) is_among((word), (const char *const[]){__VA_ARGS__, NULL})

/* Only the words up to the package count, since a later one may be a password. */
char *ef_code_cache_name(char *const *words)
{
    EF_AUTO(ef_strings_clear) struct ef_strings head = {0};

    ef_strings_add(&head, basename(*words));
    while (*++words) {
        ef_strings_add(&head, *words);
        if (**words != '-')
            break;
    }

    EF_FREE char *joined = ef_strings_join(&head, " ");

    return ef_digest(joined);
}

char *ef_servers_folder(void)
{
    EF_FREE char *caches = ef_path_at_home(".cache");
    EF_FREE char *home = ef_path_at_home(".");
    EF_FREE char *real_caches = caches ? realpath(caches, NULL) : NULL;
    EF_FREE char *real_home = home ? realpath(home, NULL) : NULL;

    if (real_caches)
        return ef_format("%s%s", real_caches, strchr(EF_SERVERS_FOLDER, '/'));
    return real_home ? ef_format("%s/" EF_SERVERS_FOLDER, real_home) : NULL;
}

bool ef_code_is_at_work(const char *pattern)
{
    EF_AUTO(ef_strings_clear) struct ef_strings found = {0};
    EF_FREE char *project = ef_project_find();
    EF_FREE char *path = ef_pattern_prefix(pattern, NULL);

    if (*pattern == '$')
        ef_command_look_up(basename(path), EF_SUBJECT_CALLER, &found);

    const char *written = found.count > 0 ? found.items[0] : path;
    EF_FREE char *real = realpath(written, NULL);

    return project &&
           (ef_path_is_within(written, project) ||
            (real && (ef_path_is_within(real, project) || ef_path_is_within(project, real))));
}

/* Protecting the project would stop the work on it, and so would protecting the home. */
static bool protect(struct ef_code *code, const char *path)
{
    EF_FREE char *pattern = ef_path_quote(path);
    const char *home = getenv("HOME");

    if (*path != '/' || ef_code_is_at_work(pattern) || (home && ef_path_is_within(home, path)))
        return false;
    ef_set_add(&code->protected, pattern);
    return true;
}

/* A script loads the rest of its package. Where it has none, Python looks beside it first. */
static void protect_script(struct ef_code *code, const char *path)
{
    static const char *const marks[] = {"package.json", "pyproject.toml"};
    EF_FREE char *folder = realpath(path, NULL);

    code->is_exposed |= !protect(code, path);
    if (!folder || !IS_AMONG(folder, "*.js", "*.?js", "*.ts", "*.py"))
        return;

    EF_FREE char *beside = ef_copy(folder, (size_t)(basename(folder) - 1 - folder));
    EF_FREE char *quoted = ef_path_quote(beside);
    EF_FREE char *siblings = ef_format("%s/*%s", quoted, strrchr(folder, '.'));

    while (*strrchr(folder, '/') = '\0', *folder) {
        for (size_t i = 0; i < EF_COUNT(marks); i++) {
            EF_FREE char *mark = ef_format("%s/%s", folder, marks[i]);

            if (access(mark, F_OK) == 0 && protect(code, folder))
                return;
        }
    }
    if (!code->is_exposed)
        ef_set_add(&code->protected, siblings);
}

static void protect_program(struct ef_code *code, const char *word)
{
    EF_AUTO(ef_strings_clear) struct ef_strings found = {0};

    if (!strchr(word, '/'))
        ef_command_look_up(word, EF_SUBJECT_CALLER, &found);
    else if (access(word, F_OK) == 0)
        ef_strings_add(&found, word);
    if (found.count == 0)
        return;
    protect_script(code, found.items[0]);

    EF_FREE char *quoted = ef_path_quote(word);
    EF_FREE char *on_path = ef_format("$PATH/%s", quoted);
    EF_FREE char *environment =
        ef_format("%.*s..", (int)(basename(found.items[0]) - found.items[0]), found.items[0]);
    EF_FREE char *settings = ef_format("%s/pyvenv.cfg", environment);
    EF_FREE char *real = access(settings, F_OK) == 0 ? realpath(environment, NULL) : NULL;

    if (!code->is_exposed && !strchr(word, '/'))
        ef_set_add(&code->protected, on_path);
    if (real)
        protect(code, real);
}

static bool is_projects_package(char *const *words)
{
    EF_FREE char *text = ef_dependency_read("package.json");

    while (*++words && **words == '-')
        continue;

    EF_FREE char *quoted = *words ? ef_format("\"%s\":", *words) : NULL;

    return text && quoted && strstr(text, quoted);
}

/*
 * npx and uvx get a cache of their own from clients/launchers.c, if they are found on PATH. The
 * other runners share theirs with tools, or take code from the working folder.
 */
static void find_fetched(char *const *words, struct ef_code *code)
{
    if (IS_AMONG(*words, "npx", "uvx") && !strchr(*words, '/') && !is_projects_package(words)) {
        free(code->cache);
        code->cache = ef_code_cache_name(words);
    } else if (IS_AMONG(*words, "npx", "uvx", "npm", "pnpm", "pnpx", "yarn", "bunx", "pipx", "uv",
                        "deno", "go", "cargo", "poetry")) {
        code->is_exposed = true;
    }
    code->uses_docker |= IS_AMONG(*words, "docker");
}

/* Returns how many words come before the next program, or 0 if none follows. */
static size_t follow_wrapper(char *const *words)
{
    size_t count = 1;

    if (IS_AMONG(*words, "envfence")) {
        while (words[count] && strcmp(words[count++], "--") != 0)
            continue;
    } else if (IS_AMONG(*words, "env", "exec", "nice", "nohup")) {
        while (words[count] && (*words[count] == '-' || strchr(words[count], '=')))
            count++;
    } else if (!strchr(*words, '=')) {
        return 0;
    }
    return words[count] ? count : 0;
}

/* Returns the text that a shell is to run, if this is one. */
static const char *find_in_command(char *const *words, struct ef_code *code)
{
    for (size_t skipped; (skipped = follow_wrapper(words)); words += skipped)
        protect_program(code, *words);
    protect_program(code, *words);
    find_fetched(words, code);
    if (!ef_program_runs_anything(*words) || IS_AMONG(*words, "npx", "uvx"))
        return NULL;
    for (char *const *word = words + 1; *word; word++) {
        struct stat file;

        if (IS_AMONG(*words, "*sh") && ef_pattern_matches("-*c", *word))
            return word[1];
        /* Python looks for such a module, and for all that it imports, in the working folder. */
        code->is_exposed |= IS_AMONG(*words, "python*") && IS_AMONG(*word, "-m", "-c");
        if (**word != '-' && stat(*word, &file) == 0) {
            protect_script(code, *word);
            break;
        }
    }
    return NULL;
}

void ef_code_find(char *const *words, struct ef_code *code)
{
    const char *script = find_in_command(words, code);
    EF_FREE char *text = ef_strdup(script ? script : "");

    for (char *commands = text, *command; (command = strsep(&commands, ";|&()`\n"));) {
        EF_AUTO(ef_strings_clear) struct ef_strings inner = {0};

        for (char *word; (word = strsep(&command, SHELL_SEPARATORS));) {
            size_t home = strncmp(word, "~/", 2) == 0 ? 2 : strncmp(word, "$HOME/", 6) == 0 ? 6 : 0;
            EF_FREE char *at_home = home ? ef_path_at_home(word + home) : NULL;

            if (*word)
                ef_strings_add(&inner, at_home ? at_home : word);
        }
        if (inner.count > 0)
            code->is_exposed |= find_in_command(inner.items, code) != NULL;
    }
}
