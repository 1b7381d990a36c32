#include "agent/context.h"

#include <stdlib.h>
#include <unistd.h>

#include "agent/config_file.h"
#include "agent/key_helpers.h"
#include "base/file.h"
#include "base/json.h"
#include "host/own_files.h"
#include "policy/resolve/found_files.h"

#define TEXT_FILE "context/AGENTS.md"

static void set_unless_users(struct ef_setup *setup, const char *name, const char *value)
{
    if (!getenv(name) && value)
        ef_setup_set(setup, name, value);
}

void ef_context_set_variables(struct ef_setup *setup)
{
    const char *agent = setup->kind->command;
    EF_FREE char *folder = ef_own_file_find("context");
    EF_FREE char *file = ef_own_file_find(TEXT_FILE);
    EF_FREE char *defaults = ef_own_file_find("context/gemini.json");
    json_auto_t *instructions = json_pack("{s:[s*]}", "instructions", file);
    EF_FREE char *content = json_dumps(instructions, JSON_COMPACT);

    if (strcmp(agent, "gemini") == 0 && access("/etc/gemini-cli/system-defaults.json", F_OK) < 0) {
        set_unless_users(setup, "ENVFENCE_CONTEXT", folder);
        set_unless_users(setup, "GEMINI_CLI_SYSTEM_DEFAULTS_PATH", defaults);
    } else if (strcmp(agent, "opencode") == 0) {
        set_unless_users(setup, "OPENCODE_CONFIG_CONTENT", content);
    } else if (strcmp(agent, "copilot") == 0) {
        set_unless_users(setup, "COPILOT_CUSTOM_INSTRUCTIONS_DIRS", folder);
    } else if (strcmp(agent, "goose") == 0) {
        set_unless_users(setup, "GOOSE_MOIM_MESSAGE_FILE", file);
    }
}

static void remove_words(struct ef_strings *command, size_t first, size_t count)
{
    for (size_t i = first; i < first + count; i++)
        free(command->items[i]);
    memmove(&command->items[first], &command->items[first + count],
            (command->count + 1 - first - count) * sizeof(char *));
    command->count -= count;
}

/* Returns where the last such option stands, or 0. Its value is the next word, or follows an `=`.
 */
static size_t find_option(const struct ef_strings *command, const char *option, const char **value)
{
    size_t length = strlen(option);
    size_t position = 0;

    for (size_t i = 1; i < command->count && strcmp(command->items[i], "--") != 0; i++) {
        const char *word = command->items[i];

        if (strncmp(word, option, length) != 0 ||
            (word[length] ? word[length] != '=' : i + 1 == command->count))
            continue;
        position = i;
        *value = word[length] ? word + length + 1 : command->items[i + 1];
    }
    return position;
}

static void remove_option(struct ef_strings *command, size_t position)
{
    remove_words(command, position, strchr(command->items[position], '=') ? 1 : 2);
}

static void add_option(struct ef_strings *options, const char *option, const char *value)
{
    ef_strings_add(options, option);
    ef_strings_add(options, value);
}

static json_t *member(json_t *object, const char *key, json_t *(*make)(void))
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, make());
    return json_object_get(object, key);
}

static bool project_sets(const char *key)
{
    json_auto_t *shared = ef_config_read(".claude/settings.json");
    json_auto_t *local = ef_config_read(".claude/settings.local.json");
    EF_FREE char *here = getcwd(NULL, 0);
    EF_FREE char *home = getenv("HOME") ? realpath(getenv("HOME"), NULL) : NULL;

    return !(here && home && strcmp(here, home) == 0) &&
           (json_object_get(shared, key) || json_object_get(local, key));
}

static json_t *rules_against_reading(const struct ef_strings *files)
{
    json_t *rules = json_array();

    for (size_t i = 0; i < files->count; i++) {
        if (!strpbrk(files->items[i], "*?[]()\\!"))
            json_array_append_new(rules, json_sprintf("Read(/%s)", files->items[i]));
    }
    return rules;
}

/* Claude Code takes one --settings, so the user's own is merged into ours. */
static void add_claudes_settings(const struct ef_setup *setup,
                                 const struct ef_strings *secret_files, struct ef_strings *command,
                                 struct ef_strings *options)
{
    const char *own = "{}";
    size_t position = find_option(command, "--settings", &own);
    json_auto_t *settings = json_loads(own, 0, NULL);
    json_auto_t *rules = rules_against_reading(secret_files);
    const char *key = NULL;
    json_t *helper = NULL;

    /* A file may hold a secret, which must not come to stand among the arguments. */
    if (!json_is_object(settings)) {
        for (size_t i = 0; i < json_array_size(rules); i++) {
            EF_FREE char *option =
                ef_format("--disallowedTools=%s", json_string_value(json_array_get(rules, i)));

            ef_strings_add(options, option);
        }
        return;
    }
    if (position)
        remove_option(command, position);
    json_object_foreach (setup->helpers, key, helper) {
        if (!json_object_get(settings, key) && !project_sets(key))
            json_object_set_new(settings, key,
                                json_sprintf(EF_KEY_HELPER_SCRIPT, ef_json_string(helper, "pipe")));
    }
    json_array_extend(member(member(settings, "permissions", json_object), "deny", json_array),
                      rules);

    EF_FREE char *text = json_dumps(settings, JSON_COMPACT);

    add_option(options, "--settings", text);
}

/* Some of these are subcommands only as the first argument, so no option may come before them. */
static bool is_subcommand(const char *word)
{
    static const char *const known[] = {"agents",      "attach", "auth",
                                        "daemon",      "doctor", "install",
                                        "kill",        "logs",   "mcp",
                                        "plugin",      "rc",     "remote-control",
                                        "respawn",     "rm",     "self-hosted-runner",
                                        "setup-token", "ssh",    "stop",
                                        "update",      "upgrade"};

    for (size_t i = 0; word && i < EF_COUNT(known); i++) {
        if (strcmp(word, known[i]) == 0)
            return true;
    }
    return false;
}

/*
 * The options go last, so that a wrapper script finds the user's arguments where they were. But a
 * subcommand takes no such option after its name, and one word may be either that or a prompt.
 */
static size_t position_for_claude(const struct ef_strings *command)
{
    size_t position = 1;

    for (; position < command->count && strcmp(command->items[position], "--") != 0; position++) {
        const char *word = command->items[position];

        if (is_subcommand(word) ||
            (position == 1 && *word != '-' && !word[strspn(word, "abcdefghijklmnopqrstuvwxyz-")]))
            return 1;
    }
    return position;
}

static void add_claudes(const struct ef_setup *setup, const struct ef_strings *secret_files,
                        const char *text, struct ef_strings *command, struct ef_strings *options)
{
    const char *own = NULL;

    if (is_subcommand(command->items[1]))
        return;
    add_claudes_settings(setup, secret_files, command, options);
    if (!text || find_option(command, "--append-system-prompt-file", &own))
        return;

    size_t position = find_option(command, "--append-system-prompt", &own);
    EF_FREE char *joined = ef_format("%s%s%s", position ? own : "", position ? "\n\n" : "", text);

    if (position)
        remove_option(command, position);
    add_option(options, "--append-system-prompt", joined);
}

/* A string or a list of strings reads the same in JSON and in TOML. It consumes `value`. */
static void override(struct ef_strings *options, const char *key, const char *rest, json_t *value)
{
    json_auto_t *owned = value;
    EF_FREE char *text = json_dumps(owned, JSON_COMPACT | JSON_ENCODE_ANY);
    EF_FREE char *setting = text ? ef_format("%s%s=%s", key, rest, text) : NULL;

    if (setting)
        add_option(options, "-c", setting);
}

static void add_codexs(const struct ef_setup *setup, const char *text, struct ef_strings *options)
{
    EF_FREE char *path = ef_agent_users_file(setup->kind, "config.toml");
    json_auto_t *users = ef_config_read(path);
    json_auto_t *projects = ef_config_read(".codex/config.toml");
    const char *own = ef_json_string(users, "developer_instructions");
    const char *key = NULL;
    json_t *helper = NULL;

    /* Whether the project's count depends on Codex's trust in it, so they are left as they are. */
    if (text &&
        (json_equal(users, projects) || !json_object_get(projects, "developer_instructions")))
        override(options, "developer_instructions", "",
                 json_sprintf("%s%s%s", own, *own ? "\n\n" : "", text));
    json_object_foreach (setup->helpers, key, helper) {
        override(options, key, ".command", json_string("/bin/cat"));
        override(options, key, ".args", json_pack("[s]", ef_json_string(helper, "pipe")));
    }
}

/* Beside the user's own overrides, so that all count as given at one level of subcommands. */
static size_t position_for_codex(const struct ef_strings *command)
{
    const char *value = NULL;
    size_t brief = find_option(command, "-c", &value);
    size_t full = find_option(command, "--config", &value);
    size_t last = brief > full ? brief : full;

    return last ? last : 1;
}

void ef_context_add_options(const struct ef_setup *setup, const struct ef_strings *secret_files,
                            struct ef_strings *command)
{
    EF_AUTO(ef_strings_clear) struct ef_strings options = {0};
    EF_FREE char *path = ef_own_file_find(TEXT_FILE);
    EF_FREE char *text = path ? ef_dependency_read(path) : NULL;
    struct ef_strings whole = {0};
    size_t position = 1;

    if (strcmp(setup->kind->command, "claude") == 0) {
        add_claudes(setup, secret_files, text, command, &options);
        position = position_for_claude(command);
    } else if (strcmp(setup->kind->command, "codex") == 0) {
        EF_FREE char *all = ef_strings_join(command, " ");

        add_codexs(setup, strstr(all, "developer_instructions") ? NULL : text, &options);
        position = position_for_codex(command);
    }
    for (size_t i = 0; i <= command->count; i++) {
        for (size_t j = 0; i == position && j < options.count; j++)
            ef_strings_add(&whole, options.items[j]);
        if (i < command->count)
            ef_strings_add(&whole, command->items[i]);
    }
    ef_strings_clear(command);
    *command = whole;
}
