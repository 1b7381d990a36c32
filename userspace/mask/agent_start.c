#include "mask/agent_start.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "agent/context.h"
#include "automaton/pattern.h"
#include "base/json.h"
#include "host/own_files.h"

#define SCRIPT_SLOT (2ULL << 32) /* beyond those of masked files and of the CAs */
#define SECRET_FILES_MAX 50
#define NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/* The agent's log-in, and its settings if they hold a secret: it has the real files of those. */
static void list_secret_files(const struct ef_masks *masks, struct ef_strings *paths)
{
    const struct ef_secret_search *search = &masks->survey.search;
    const struct ef_policy *policy = &masks->image->policy;

    for (size_t i = 0; i < search->file_count && paths->count < SECRET_FILES_MAX; i++) {
        const char *path = search->files[i].place->path;
        struct ef_path_verdict verdict = ef_access_judge_file(masks->image->tables, path);

        if (ef_found_file_needs_mask(&search->files[i]) && verdict.access == EF_PATH_GUARDED &&
            (verdict.granted || verdict.mask == EF_MASKED_FROM_TOOLS))
            ef_strings_add(paths, path);
    }
    for (const struct ef_rule *rule = policy->rules; rule < policy->rules + policy->rule_count;
         rule++) {
        bool is_log_in = rule->keyword == EF_KEYWORD_GRANT && rule->path.pattern &&
                         strcmp(rule->file, EF_FOUND_FILE) != 0;
        EF_FREE char *path = is_log_in ? ef_pattern_prefix(rule->path.pattern, NULL) : NULL;
        struct stat file;

        if (path && stat(path, &file) == 0 && (S_ISREG(file.st_mode) || S_ISDIR(file.st_mode)))
            ef_strings_add_once(paths, path);
    }
}

void ef_agent_start_prepare(const struct ef_setup *setup, const struct ef_masks *masks,
                            struct ef_strings *command)
{
    EF_AUTO(ef_strings_clear) struct ef_strings secret_files = {0};
    EF_FREE char *launchers = setup->needs_launchers ? ef_own_file_find("launchers") : NULL;
    EF_FREE char *search =
        launchers ? ef_format("%s:%s", launchers, getenv("PATH") ? getenv("PATH") : "/usr/bin:/bin")
                  : NULL;

    list_secret_files(masks, &secret_files);
    ef_context_add_options(setup, &secret_files, command);
    if (search)
        setenv("PATH", search, true);
}

static const char *find_entry(const struct ef_strings *entries, const char *name)
{
    for (size_t i = 0; i < entries->count; i++) {
        if (strncmp(entries->items[i], name, strlen(name)) == 0 &&
            entries->items[i][strlen(name)] == '=')
            return entries->items[i];
    }
    return NULL;
}

static void write_quoted(FILE *script, const char *text)
{
    fputc('\'', script);
    for (; *text; text++)
        fprintf(script, *text == '\'' ? "'\\%c'" : "%c", *text);
    fputc('\'', script);
}

static void write_export(FILE *script, const char *name, const char *value)
{
    if (!value || name[strspn(name, NAME_BYTES)] || strchr("0123456789", *name))
        return;
    fprintf(script, "[ -n \"${%s+set}\" ] || export %s=", name, name);
    write_quoted(script, value);
    fputc('\n', script);
}

/*
 * Every shell runs the script, also one that is the agent's launcher or a server's wrapper. Those
 * must not get a setting that loads code. A holder is known by the refusal of its own environ.
 */
static void write_prologue(FILE *script, const struct ef_setup *setup, pid_t command)
{
    fprintf(script, "[ $$ != %d ] || return 0\n", command);
    if (setup->for_tools.count > 0)
        fputs("true 2>/dev/null </proc/self/environ || return 0\n", script);
    if (!setup->zsh_folder)
        return;
    fputs("[ \"${ZDOTDIR-}\" != ", script);
    write_quoted(script, setup->zsh_folder);
    fputs(" ] || unset ZDOTDIR\n", script);
    write_export(script, "ZDOTDIR", getenv("ZDOTDIR"));
}

/* It unsets BASH_ENV so that it runs once, and a tool can unset what it has set. */
static char *write_script(const struct ef_setup *setup, const struct ef_strings *stand_ins,
                          pid_t command)
{
    char *text = NULL;
    size_t size = 0;
    FILE *script = ef_open_memstream(&text, &size);

    if (strcmp(ef_setup_script_variable(setup), "BASH_ENV") == 0)
        write_prologue(script, setup, command);
    for (size_t i = 0; i < setup->for_tools.count; i++)
        write_export(script, setup->for_tools.items[i], getenv(setup->for_tools.items[i]));
    for (size_t i = 0; i < setup->stand_ins_for_tools.count; i++) {
        const char *name = setup->stand_ins_for_tools.items[i];
        const char *entry = find_entry(stand_ins, name);

        write_export(script, name, entry ? entry + strlen(name) + 1 : NULL);
    }
    fprintf(script, "unset %s\n", ef_setup_script_variable(setup));
    fclose(script);
    return text;
}

json_t *ef_agent_start_entries(const struct ef_setup *setup, struct ef_masks *masks,
                               const struct ef_strings *stand_ins, pid_t command)
{
    json_t *entries = ef_json_texts(setup->entries.items);

    for (size_t i = 0; i < setup->not_for_agent.count; i++) {
        const char *name = setup->not_for_agent.items[i];
        const char *entry = find_entry(stand_ins, name);

        json_array_append_new(entries, ef_json_text(entry ? entry : name));
    }
    if (setup->for_tools.count + setup->stand_ins_for_tools.count == 0)
        return entries;

    EF_FREE char *script = write_script(setup, stand_ins, command);
    EF_FREE char *path = ef_mounter_publish(&masks->mounter, SCRIPT_SLOT, script);
    EF_FREE char *entry = path ? ef_format("%s=%s", ef_setup_script_variable(setup), path) : NULL;
    EF_FREE char *zsh_entry =
        path && setup->zsh_folder ? ef_format("ZDOTDIR=%s", setup->zsh_folder) : NULL;

    if (entry)
        json_array_append_new(entries, ef_json_text(entry));
    if (zsh_entry)
        json_array_append_new(entries, ef_json_text(zsh_entry));
    return entries;
}
