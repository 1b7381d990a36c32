#include "launch/command_process.h"

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/exit.h"
#include "base/file.h"
#include "base/json.h"
#include "control/client.h"
#include "host/query.h"
#include "launch/committed.h"
#include "launch/environment.h"
#include "launch/inherited_fds.h"
#include "launch/run_summary.h"
#include "mask/registries.h"

#define MASKS_SIZE_MAX (64U << 20)

struct start {
    const struct ef_launcher *launcher;
    bool awaits_masks;
    int parent;
    json_t *masks; /* from ef_mask_session_apply, or NULL */
};

static void report_withheld(char *const *entries, size_t count, size_t stand_ins, void *context)
{
    const struct start *start = context;
    const struct ef_launcher *launcher = start->launcher;
    const struct ef_stand_in_count given = {stand_ins,
                                            (size_t)ef_json_number(start->masks, "copies")};

    if (launcher->verbosity == EF_VERBOSITY_BRIEF && launcher->notes)
        ef_run_summary_say_briefly(launcher->image, entries, count, given, launcher->notes);
    else if (launcher->verbosity != EF_VERBOSITY_QUIET &&
             (launcher->mode != EF_MODE_AUDIT || count > 0))
        ef_run_summary_say(launcher->image, entries, count, given,
                           launcher->verbosity == EF_VERBOSITY_FULL);
}

/* Unsetting first removes duplicates too. */
static int replace(const char *name, const char *value, struct ef_error *error)
{
    if (!name || !value || unsetenv(name) < 0 || setenv(name, value, true) < 0)
        return ef_fail(error, -EINVAL, "cannot set a variable that the policy sets");
    return 0;
}

static int set_registries(const json_t *registries, const char *name, const char *folder,
                          struct ef_error *error)
{
    EF_FREE char *value = ef_registries_write(registries, name, folder);

    return value && !*value ? 0 : replace(name, value, error);
}

static int set_variables(const struct ef_policy *policy, json_t *private_folders,
                         const json_t *registries, struct ef_error *error)
{
    const char *key = NULL;
    json_t *folder = NULL;
    int result = 0;

    for (size_t i = 0; result == 0 && i < policy->rule_count; i++) {
        const struct ef_rule *rule = &policy->rules[i];

        if (rule->keyword == EF_KEYWORD_SET || rule->keyword == EF_KEYWORD_PIN)
            result = replace(rule->variable.name, rule->variable.value, error);
    }
    json_object_foreach (private_folders, key, folder) {
        EF_FREE char *name = ef_unescape(key);

        if (result == 0)
            result = json_object_get(registries, key)
                         ? set_registries(registries, key, json_string_value(folder), error)
                         : replace(name, json_string_value(folder), error);
        /* In a sandbox the daemon's folder may be out of sight. */
        if (result == 0 && access(json_string_value(folder), W_OK) < 0)
            result = ef_fail(error, -errno, "cannot use the private folder for %s: %m", key);
    }
    return result;
}

static void describe_fence(const struct ef_launcher *launcher, const json_t *answer)
{
    EF_FREE char *policy = ef_escape_text(launcher->image->policy.name);

    if (launcher->verbosity == EF_VERBOSITY_QUIET)
        return;
    if (launcher->verbosity == EF_VERBOSITY_FULL)
        ef_say("policy %s, mode %s, in cgroup %s", policy, ef_mode_name(launcher->mode),
               ef_json_string(answer, "cgroup"));
    if (launcher->mode == EF_MODE_AUDIT)
        ef_say("mode audit: violations are reported, and nothing is withheld or refused");
    /* The user can do nothing about it at this moment, and `doctor` tells. */
    if (launcher->verbosity == EF_VERBOSITY_FULL && *ef_json_string(answer, "weakness"))
        ef_say("warning: %s", ef_json_string(answer, "weakness"));
}

static int await_masks(struct start *start, struct ef_error *error)
{
    EF_FREE char *text = NULL;

    if (ef_fd_read(start->parent, MASKS_SIZE_MAX, &text, NULL) == 0)
        start->masks = json_loads(text, 0, NULL);
    return start->masks ? 0 : ef_fail(error, -EPROTO, "the masks were not set up");
}

static int enter_fence(struct start *start, struct ef_error *error)
{
    const struct ef_launcher *launcher = start->launcher;
    json_auto_t *answer = NULL;

    if (!launcher->allow_new_privs && prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) < 0)
        return ef_fail(error, -errno, "cannot set no_new_privs: %m");

    int result = launcher->mode == EF_MODE_AUDIT ? 0 : ef_descriptors_close_dangerous(error);

    if (result == 0)
        result =
            ef_daemon_ask(EF_VERB_RUN,
                          json_pack("{s:s, s:o*}", "mode", ef_mode_name(launcher->mode), "briefing",
                                    launcher->mode == EF_MODE_AUDIT
                                        ? NULL
                                        : ef_run_summary_make(launcher->image, launcher->command[0],
                                                              launcher->policies, launcher->notes)),
                          launcher->image, &answer, error);
    if (result < 0)
        return result;

    uint64_t fence = (uint64_t)ef_json_number(answer, "fence");

    ef_fd_write(start->parent, &fence, sizeof(fence));
    /* The kernel's word, not just the daemon's. */
    if (!ef_query_is_fenced())
        return ef_fail(error, -EPROTO,
                       "the kernel does not confirm the fence; see `envfence doctor`");
    describe_fence(launcher, answer);
    if (start->awaits_masks && await_masks(start, error) < 0)
        return -EPROTO;
    return set_variables(&launcher->image->policy, json_object_get(answer, "private"),
                         json_object_get(start->masks, "registries"), error);
}

/* In a fence already, the files are the outer fence's to judge, and cannot even be read. */
static int prepare_command(struct start *start, struct ef_error *error)
{
    const struct ef_launcher *launcher = start->launcher;
    EF_AUTO(ef_committed_clear) struct ef_committed committed = {0};

    if (launcher->hidden_in_repository && !ef_query_is_fenced())
        ef_committed_read(launcher->hidden_in_repository, &committed);

    int result = enter_fence(start, error);

    return result < 0 ? result : ef_committed_adopt(&committed, error);
}

int ef_command_process_run(const struct ef_launcher *launcher, bool masks, int parent)
{
    EF_AUTO(ef_strings_clear) struct ef_strings stand_ins = {0};
    EF_AUTO(ef_strings_clear) struct ef_strings to_set = {0};
    struct start start = {launcher, masks, parent, NULL};
    struct ef_error error;

    if (prepare_command(&start, &error) < 0) {
        ef_say("nothing was started: %s", error.text);
        return EF_EXIT_NOT_STARTED;
    }
    ef_json_read_texts(json_object_get(start.masks, "set"), &to_set);
    for (size_t i = 0; i < to_set.count; i++)
        putenv(to_set.items[i]);
    ef_json_read_texts(json_object_get(start.masks, "variables"), &stand_ins);
    return ef_handover_exec(
        &(struct ef_handover){launcher->command, true, stand_ins.items, report_withheld, &start});
}
