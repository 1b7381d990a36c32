#include "agent/key_helpers.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/code.h"
#include "agent/command_line.h"
#include "agent/config_file.h"
#include "automaton/pattern.h"
#include "base/digest.h"
#include "base/file.h"
#include "base/json.h"
#include "base/trust.h"
#include "host/pipe_server.h"
#include "host/state_folder.h"
#include "policy/path_pattern.h"
#include "policy/resolve/lend_clients.h"

/*
 * The agent can change its own settings, so its model could name any command there. This file of a
 * run's folder has the digest from the run's start, and stays unless that is the same at its end.
 */
#define MARKER "helpers"
#define ON_PATH "$PATH/"

static void read_claudes(json_t *helpers)
{
    static const char *const keys[] = {"apiKeyHelper", "awsCredentialExport", "otelHeadersHelper"};
    const char *moved = getenv("CLAUDE_CONFIG_DIR");
    EF_FREE char *path =
        moved ? ef_format("%s/settings.json", moved) : ef_path_at_home(".claude/settings.json");
    json_auto_t *settings = ef_config_read(path);

    for (size_t i = 0; i < EF_COUNT(keys); i++) {
        if (*ef_json_string(settings, keys[i]))
            json_object_set_new(
                helpers, keys[i],
                json_pack("[sss]", "/bin/sh", "-c", ef_json_string(settings, keys[i])));
    }
}

static void read_codexs(const struct ef_agent_kind *kind, json_t *helpers)
{
    EF_FREE char *path = ef_agent_users_file(kind, "config.toml");
    json_auto_t *settings = ef_config_read(path);
    const char *name = NULL;
    json_t *provider = NULL;

    json_object_foreach (json_object_get(settings, "model_providers"), name, provider) {
        const json_t *auth = json_object_get(provider, "auth");
        EF_FREE char *key = ef_format("model_providers.%s.auth", name);

        if (!*ef_json_string(auth, "command") || strchr(name, '.'))
            continue;
        json_object_set_new(helpers, key, json_pack("[s]", ef_json_string(auth, "command")));
        json_array_extend(json_object_get(helpers, key), json_object_get(auth, "args"));
    }
}

json_t *ef_key_helpers_read(const struct ef_agent_kind *kind)
{
    json_t *helpers = json_object();

    if (strcmp(kind->command, "claude") == 0)
        read_claudes(helpers);
    else if (strcmp(kind->command, "codex") == 0)
        read_codexs(kind, helpers);
    return helpers;
}

char *ef_key_helpers_digest(const json_t *helpers)
{
    EF_FREE char *text = json_dumps(helpers, JSON_COMPACT | JSON_SORT_KEYS);

    return ef_digest(text ? text : "");
}

static char *marker_name(const struct ef_setup *setup)
{
    return ef_format(MARKER "-%s", setup->kind->command);
}

/* Another agent's marker stays, and with it the folder. */
static void remove_run(const char *folder, const char *marker)
{
    EF_AUTO(ef_strings_clear) struct ef_strings names = {0};

    ef_folder_list(AT_FDCWD, folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        EF_FREE char *path = ef_format("%s/%s", folder, names.items[i]);

        if (strncmp(names.items[i], MARKER "-", strlen(MARKER "-")) != 0 ||
            (marker && strcmp(names.items[i], marker) == 0))
            unlink(path);
    }
    rmdir(folder);
}

/* Clears up after the runs that have ended, but for their markers that still tell of a change. */
static bool changed_during_a_run(const struct ef_setup *setup, const char *digest, bool is_settled)
{
    EF_AUTO(ef_strings_clear) struct ef_strings runs = {0};
    EF_FREE char *top = ef_state_prepare(EF_RUNS_FOLDER);
    EF_FREE char *marker = marker_name(setup);
    bool has_changed = false;

    if (top)
        ef_folder_list(AT_FDCWD, top, &runs);
    for (size_t i = 0; i < runs.count; i++) {
        EF_FREE char *folder = ef_format("%s/%s", top, runs.items[i]);
        EF_FREE char *path = ef_format("%s/%s", folder, marker);
        EF_FREE char *noted = NULL;
        bool differs = ef_file_read(AT_FDCWD, path, EF_DIGEST_LENGTH, &noted, NULL) == 0 &&
                       strcmp(noted, digest) != 0 && !is_settled;

        has_changed |= differs;
        if (!differs && ef_state_run_has_ended(runs.items[i]))
            remove_run(folder, marker);
    }
    return has_changed;
}

static struct ef_strings words_of(const json_t *list)
{
    struct ef_strings words = {0};
    const json_t *word = NULL;
    size_t index = 0;

    json_array_foreach (list, index, word)
        ef_strings_add(&words, json_is_string(word) ? json_string_value(word) : "");
    return words;
}

/* Outside the fence only root's programs are found by name, and those that are protected. */
static char *make_search_path(const struct ef_code *code)
{
    char *search = ef_path_with_roots_first(getenv("PATH"), false);

    for (size_t i = 0; i < code->protected.list.count; i++) {
        EF_AUTO(ef_strings_clear) struct ef_strings found = {0};
        const char *word = code->protected.list.items[i];

        if (strncmp(word, ON_PATH, strlen(ON_PATH)) == 0)
            ef_command_look_up(word + strlen(ON_PATH), EF_SUBJECT_CALLER, &found);
        if (found.count > 0) {
            EF_FREE char *before = search;

            *strrchr(found.items[0], '/') = '\0';
            search = ef_format("%s:%s", before, found.items[0]);
        }
    }
    return search;
}

/* Claude Code hands its helper to a shell, and Codex starts its own by itself. */
static void grant_pipe(struct ef_setup *setup, const char *pipe)
{
    EF_AUTO(ef_strings_clear) struct ef_strings arguments = {0};
    bool has_shell = strcmp(setup->kind->command, "claude") == 0;
    EF_FREE char *script = ef_format(EF_KEY_HELPER_SCRIPT, pipe);
    EF_FREE char *last = ef_pattern_quote(has_shell ? script : pipe);
    EF_FREE char *pattern = ef_path_quote(pipe);

    if (has_shell)
        ef_strings_add(&arguments, "-c");
    ef_strings_add(&arguments, last);

    EF_FREE char *command_line =
        ef_command_line_pattern(has_shell ? "/bin/sh" : "/bin/cat", &arguments);

    ef_setup_grant(setup, pattern, command_line);
}

static bool add_helper(struct ef_setup *setup, const char *key, json_t *list, bool is_approved)
{
    EF_AUTO(ef_strings_clear) struct ef_strings words = words_of(list);
    EF_AUTO(ef_code_clear) struct ef_code code = {0};
    EF_FREE char *name = ef_format("key-%zu", json_object_size(setup->helpers));

    ef_code_find(words.items, &code);
    if ((code.is_exposed || code.cache) && !is_approved)
        return false;

    EF_FREE char *pipe = ef_pipe_make(name);
    EF_FREE char *search = make_search_path(&code);

    if (!pipe || strchr(pipe, '\''))
        return true;
    for (size_t i = 0; i < code.protected.list.count; i++)
        ef_set_add(&setup->code, code.protected.list.items[i]);
    grant_pipe(setup, pipe);
    json_object_set_new(
        setup->helpers, key,
        json_pack("{s:s, s:O, s:s}", "pipe", pipe, "words", list, "search", search));
    return true;
}

void ef_key_helpers_prepare(struct ef_setup *setup)
{
    json_auto_t *helpers = ef_key_helpers_read(setup->kind);
    EF_FREE char *digest = ef_key_helpers_digest(helpers);
    bool is_approved = ef_setup_is_approved(setup, digest);
    bool waits = changed_during_a_run(setup, digest, is_approved || json_object_size(helpers) == 0);
    EF_FREE char *name = marker_name(setup);
    EF_FREE char *marker = ef_state_prepare_for_run(name);
    const char *key = NULL;
    json_t *words = NULL;

    setup->helpers = json_object();
    /* An earlier run of this number may have left its marker, which then has to stay. */
    if (!marker ||
        (access(marker, F_OK) < 0 && ef_file_replace(marker, 0600, digest, strlen(digest)) < 0))
        return;
    json_object_foreach (waits ? NULL : helpers, key, words) {
        if (!add_helper(setup, key, words, is_approved))
            ef_strings_add_once(&setup->unapproved, EF_KEY_HELPER_NAME);
    }
    if (waits)
        ef_strings_add_once(&setup->unapproved, EF_KEY_HELPER_NAME);
}

static void run_helper(int pipe, void *context)
{
    const json_t *helper = context;
    pid_t child = fork();

    if (child == 0) {
        struct ef_strings words = words_of(json_object_get(helper, "words"));
        sigset_t none;

        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        signal(SIGPIPE, SIG_DFL);
        setenv("PATH", ef_json_string(helper, "search"), true);
        if (words.count > 0 && dup2(pipe, STDOUT_FILENO) >= 0 && chdir("/") == 0)
            execvp(words.items[0], words.items);
        _exit(EXIT_FAILURE);
    }
    if (child > 0)
        waitpid(child, NULL, 0);
}

void ef_key_helpers_serve(const struct ef_setup *setup)
{
    const char *key = NULL;
    json_t *helper = NULL;

    json_object_foreach (setup->helpers, key, helper)
        ef_pipe_serve(ef_json_string(helper, "pipe"), run_helper, helper);
}

void ef_key_helpers_finish(const struct ef_setup *setup)
{
    if (!setup->helpers)
        return;

    json_auto_t *helpers = ef_key_helpers_read(setup->kind);
    EF_FREE char *digest = ef_key_helpers_digest(helpers);
    EF_FREE char *name = marker_name(setup);
    EF_FREE char *path = ef_state_prepare_for_run(name);
    EF_FREE char *noted = NULL;

    if (!path)
        return;
    ef_file_read(AT_FDCWD, path, EF_DIGEST_LENGTH, &noted, NULL);
    *strrchr(path, '/') = '\0';
    remove_run(path, noted && strcmp(noted, digest) == 0 ? name : NULL);
}
