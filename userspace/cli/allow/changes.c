#include "cli/allow/changes.h"

#include <stdlib.h>

#include "allowed/advice.h"
#include "allowed/sessions.h"
#include "allowed/wish.h"
#include "base/colour.h"
#include "base/escape.h"
#include "base/json.h"
#include "base/text.h"
#include "cli/framework/command.h"
#include "cli/why/why.h"

void ef_allow_clear(struct ef_allow *allow)
{
    ef_project_clear(&allow->project);
    json_decref(allow->sessions);
}

static bool is_here(const struct ef_allow *allow, const json_t *session)
{
    return strcmp(ef_json_string(session, "project"), allow->project.id) == 0;
}

static bool is_affected(const struct ef_allow *allow, const json_t *session)
{
    return allow->extent == EF_EXTENT_ALWAYS || is_here(allow, session) ||
           !json_object_get(session, "fence");
}

static struct ef_strings list_files(const struct ef_allow *allow, enum ef_extent extent)
{
    struct ef_strings paths = {0};
    EF_FREE char *lasting = ef_allowed_path(extent, &allow->project, 0);
    const json_t *session = NULL;
    size_t index = 0;

    if (lasting)
        ef_strings_add(&paths, lasting);
    json_array_foreach (extent == EF_EXTENT_ONCE ? allow->sessions : NULL, index, session) {
        EF_FREE char *path =
            ef_allowed_path(extent, &allow->project, (uint64_t)ef_json_number(session, "fence"));

        if (path && is_here(allow, session))
            ef_strings_add(&paths, path);
    }
    return paths;
}

static char *describe_extent(const struct ef_allow *allow, enum ef_extent extent)
{
    if (extent == EF_EXTENT_ALWAYS)
        return ef_strdup("In every project");
    return ef_format(extent == EF_EXTENT_ONCE ? "In %s, until the session ends" : "In %s",
                     allow->project.path);
}

static const char *find_resume(const char *command)
{
    static const char *const ways[][2] = {{"claude", " --continue"},
                                          {"codex", " resume --last"},
                                          {"gemini", " --resume"},
                                          {"opencode", " --continue"},
                                          {"copilot", " --continue"}};

    for (size_t i = 0; i < EF_COUNT(ways); i++) {
        if (strcmp(command, ways[i][0]) == 0)
            return ways[i][1];
    }
    return "";
}

/* Has the sessions take the stored lines, and says what became of each. */
static int update_sessions(const struct ef_allow *allow, bool needs_new_run, bool sends,
                           struct ef_error *error)
{
    json_auto_t *sessions = ef_sessions_update();
    const json_t *session = NULL;
    size_t index = 0;
    int result = 0;

    json_array_foreach (sessions, index, session) {
        const char *command = ef_json_string(session, "command");

        if (!is_affected(allow, session))
            continue;
        if (*ef_json_string(session, "trouble"))
            result =
                ef_fail(error, -EIO, "that is stored, but a running session does not have it: %s",
                        ef_json_string(session, "trouble"));
        else if (needs_new_run || (sends && json_is_true(json_object_get(session, "lacks_broker"))))
            printf("A running program keeps its variables. End %s, and go on with: envfence run "
                   "%s%s\n",
                   command, command, find_resume(command));
        else
            printf("That holds now in the running session of %s. A server that runs there may have "
                   "to be "
                   "started again.\n",
                   command);
    }
    return result;
}

static int check_sessions(const struct ef_allow *allow, const struct ef_wish *wish,
                          struct ef_error *error)
{
    const json_t *session = NULL;
    size_t index = 0;
    size_t count = 0;

    json_array_foreach (allow->sessions, index, session) {
        EF_AUTO(ef_strings_clear) struct ef_strings granted = {0};

        count += is_here(allow, session);
        ef_json_read_texts(json_object_get(session, "granted"), &granted);
        if (wish->variable && is_affected(allow, session) &&
            ef_strings_have(&granted, wish->variable) &&
            strncmp(wish->lines.items[0], "allow", strlen("allow")) == 0)
            return ef_fail(
                error, -EPERM,
                "%s is %s's own key, which no tool gets. A tool can set a dummy of that name, "
                "and a key in the project's .env works through the broker",
                wish->variable, ef_json_string(session, "command"));
    }
    if (allow->extent == EF_EXTENT_ONCE && count == 0)
        return ef_fail(error, -ESRCH,
                       "--once is for a running session, and none is running in this project");
    if (allow->extent == EF_EXTENT_ONCE && wish->needs_new_run)
        return ef_fail(error, -EINVAL,
                       "that takes a new session, which would not have it; leave out --once");
    return 0;
}

static int store(const struct ef_allow *allow, const char *path, const struct ef_wish *wish,
                 const char *label, struct ef_error *error)
{
    EF_AUTO(ef_strings_clear) struct ef_strings lines = {0};
    EF_FREE char *heading = describe_extent(allow, allow->extent);

    ef_allowed_read(path, &lines);
    for (size_t i = 0; i < wish->lines.count; i++) {
        EF_FREE char *line = ef_format("%s" EF_LABEL_MARK "%s", wish->lines.items[i], label);

        ef_strings_add_once(&lines, line);
    }
    return ef_allowed_write(path, heading, &lines, error);
}

static char *make_label(char *const *words)
{
    EF_FREE char *quoted = ef_advice_quote(words);

    return ef_escape_text(quoted);
}

int ef_allow_add(const struct ef_allow *allow, char *const *words, struct ef_error *error)
{
    EF_AUTO(ef_wish_clear) struct ef_wish wish = {0};
    EF_AUTO(ef_strings_clear) struct ef_strings paths = list_files(allow, allow->extent);
    EF_FREE char *label = make_label(words);
    EF_FREE char *extent = describe_extent(allow, allow->extent);
    EF_FREE char *shown = ef_escape_text(extent);
    int result = ef_wish_make(words, &wish, error);

    if (result < 0 || (result = check_sessions(allow, &wish, error)) < 0)
        return result;
    if (paths.count == 0)
        return ef_fail(error, -ENOENT, "$HOME is not set, so there is nowhere to store that");
    printf("%s:\n", shown);
    for (size_t i = 0; i < wish.lines.count; i++)
        printf("  %s%s%s\n", ef_colour(stdout, EF_COLOUR_GREEN), wish.lines.items[i],
               ef_colour(stdout, EF_COLOUR_RESET));
    ef_why_print_note("gives:", wish.gives);
    if (allow->asks)
        result = ef_consent_ask(error);
    for (size_t i = 0; result == 0 && i < paths.count; i++)
        result = store(allow, paths.items[i], &wish, label, error);
    if (result < 0)
        return result;
    printf("Allowed. `envfence allow --revoke %s` takes it back.\n", label);
    return update_sessions(allow, wish.needs_new_run,
                           strncmp(wish.lines.items[0], "send", strlen("send")) == 0, error);
}

void ef_allow_list(const struct ef_allow *allow)
{
    size_t count = 0;

    for (enum ef_extent extent = EF_EXTENT_ALWAYS; extent <= EF_EXTENT_ONCE; extent++) {
        EF_AUTO(ef_strings_clear) struct ef_strings paths = list_files(allow, extent);
        EF_AUTO(ef_strings_clear) struct ef_strings lines = {0};
        EF_FREE char *heading = describe_extent(allow, extent);
        EF_FREE char *shown = ef_escape_text(heading);

        for (size_t i = 0; i < paths.count; i++)
            ef_allowed_read(paths.items[i], &lines);
        if (lines.count > 0)
            printf("%s:\n", shown);
        for (size_t i = 0; i < lines.count; i++, count++) {
            EF_FREE char *escaped = ef_escape_text(lines.items[i]);

            printf("  %s\n", ef_text_is_printable(lines.items[i], strlen(lines.items[i]))
                                 ? lines.items[i]
                                 : escaped);
        }
    }
    if (count == 0)
        puts("Nothing has been allowed for this project.");
}

/* By the words that asked for it, or by others that give the same line, as another path may. */
static bool is_meant(const char *line, const char *label, const struct ef_wish *wish)
{
    EF_FREE char *rule = ef_strdup(line);
    char *mark = strstr(rule, EF_LABEL_MARK);

    if (mark)
        *mark = '\0';
    return strcmp(ef_allowed_label(line), label) == 0 || ef_strings_have(&wish->lines, rule);
}

int ef_allow_revoke(const struct ef_allow *allow, char *const *words, struct ef_error *error)
{
    EF_AUTO(ef_wish_clear) struct ef_wish wish = {0};
    EF_FREE char *label = make_label(words);
    struct ef_allow reach = *allow;
    size_t removed = 0;

    ef_wish_make(words, &wish, &(struct ef_error){0});
    for (enum ef_extent extent = EF_EXTENT_ALWAYS; extent <= EF_EXTENT_ONCE; extent++) {
        EF_AUTO(ef_strings_clear) struct ef_strings paths = list_files(allow, extent);
        EF_FREE char *heading = describe_extent(allow, extent);

        for (size_t i = 0; i < paths.count; i++) {
            EF_AUTO(ef_strings_clear) struct ef_strings lines = {0};
            EF_AUTO(ef_strings_clear) struct ef_strings kept = {0};

            ef_allowed_read(paths.items[i], &lines);
            for (size_t j = 0; j < lines.count; j++) {
                if (!is_meant(lines.items[j], label, &wish))
                    ef_strings_add(&kept, lines.items[j]);
            }
            if (kept.count == lines.count)
                continue;
            if (ef_allowed_write(paths.items[i], heading, &kept, error) < 0)
                return -EIO;
            removed += lines.count - kept.count;
            reach.extent = extent == EF_EXTENT_ALWAYS ? extent : reach.extent;
        }
    }
    if (removed == 0)
        return ef_fail(error, -ENOENT,
                       "that has not been allowed here; `envfence allow --list` tells what has");
    puts("Taken back. A tool keeps what it has read, and the connections that it has.");
    return update_sessions(&reach, wish.needs_new_run, false, error);
}
