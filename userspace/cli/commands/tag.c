#include <linux/magic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "abi/state.h"
#include "base/escape.h"
#include "base/json.h"
#include "base/strings.h"
#include "cli/framework/command.h"
#include "control/client.h"
#include "host/cgroup.h"
#include "policy/load/load.h"

static int identify(const char *path, uint64_t *id)
{
    struct statfs system;
    struct stat folder;

    if (stat(path, &folder) < 0 || statfs(path, &system) < 0)
        return -errno;
    if (system.f_type != CGROUP2_SUPER_MAGIC || !S_ISDIR(folder.st_mode))
        return -ENOTDIR;
    *id = folder.st_ino;
    return 0;
}

/*
 * Finds the id of the cgroup that a CGROUP operand names: a folder of the cgroup2 mount or, failing
 * that, a path from that mount as `status` prints it. Says what is wrong if there is none.
 */
static int find_cgroup(const char *operand, uint64_t *id)
{
    EF_FREE char *mount = ef_cgroup_find_mount();
    EF_FREE char *from_mount = mount && *operand ? ef_format("%s/%s", mount, operand) : NULL;
    int result = identify(operand, id);

    if (result == 0 || (result == -ENOENT && from_mount && identify(from_mount, id) == 0))
        return 0;

    EF_FREE char *shown = ef_escape_text(operand);

    ef_say("'%s' is not a cgroup: %s; name a folder below %s", shown,
           result == -ENOTDIR ? "it is no folder of the cgroup2 mount" : strerror(-result),
           mount ? mount : "that mount");
    return result;
}

/*
 * Makes each path absolute for `reload`, which runs in another folder. Symlinks are not resolved,
 * so that repointing one takes effect.
 */
static json_t *absolute_policies(const struct ef_strings *policies)
{
    EF_FREE char *here = getcwd(NULL, 0);
    json_t *list = json_array();

    for (size_t i = 0; i < policies->count; i++) {
        const char *policy = policies->items[i];
        EF_FREE char *absolute = ef_policy_is_path(policy) && policy[0] != '/' && here
                                     ? ef_format("%s/%s", here, policy)
                                     : ef_strdup(policy);

        json_array_append_new(list, ef_json_text(absolute));
    }
    return list;
}

static void warn_of_idle_grants(const struct ef_policy *policy)
{
    for (size_t i = 0; i < policy->rule_count; i++) {
        const struct ef_rule *rule = &policy->rules[i];

        if (rule->keyword != EF_KEYWORD_GRANT ||
            ef_policy_find(policy, EF_KEYWORD_GRANT_TO, ef_rule_words(rule).subject) ||
            ef_policy_find(policy, EF_KEYWORD_GRANT_UNDER, ef_rule_words(rule).subject))
            continue;

        EF_FREE char *file = ef_escape_text(rule->file);
        EF_FREE char *name = ef_escape_text(ef_rule_words(rule).subject);

        ef_say("warning: %s:%u: in a tagged cgroup `grant %s` entitles nobody; add `to PROGRAM`",
               file, rule->line, name);
    }
}

static int run_tag(const struct ef_call *call)
{
    EF_AUTO(ef_image_clear) struct ef_image image = {0};
    json_auto_t *answer = NULL;
    struct ef_error error;
    uint64_t id = 0;
    const struct ef_load load = {.policies = ef_call_values(call, "policy"),
                                 .resolve_programs = true,
                                 .subject = EF_SUBJECT_HOST,
                                 .warn = true,
                                 .diagnostics = stderr};

    if (ef_image_load(&load, &image) < 0)
        return EF_EXIT_USAGE;
    if (find_cgroup(call->operands[0], &id) < 0)
        return EF_EXIT_FAILED;
    if (ef_daemon_ask(EF_VERB_TAG,
                      json_pack("{s:I, s:o}", "fence", (json_int_t)id, "policies",
                                absolute_policies(load.policies)),
                      &image, &answer, &error) < 0)
        return ef_command_fail(&error, EF_EXIT_FAILED);

    warn_of_idle_grants(&image.policy);
    if (ef_json_number(answer, "nesting") > EF_NESTING_MAX)
        ef_say("warning: %lld fences now nest here, and under more than four every exec is "
               "refused; untag one",
               ef_json_number(answer, "nesting"));
    return EF_EXIT_OK;
}

const struct ef_command ef_command_tag = {
    .name = "tag",
    .usage = "CGROUP -p POLICY",
    .summary = "Make a cgroup a fence, or swap its policy (root)",
    .description = "CGROUP is a folder of the cgroup2 mount. The fence covers all below it, and "
                   "goes when the cgroup does. Processes that are there already keep the "
                   "environment that they have; 'envfence status' lists them as outsiders.",
    .options =
        (const struct ef_option[]){
            {.name = "policy",
             .letter = 'p',
             .argument = "POLICY",
             .help = "the policy; several are merged, as by 'include'",
             .repeats = true,
             .required = true,
             .completion = EF_COMPLETE_POLICY},
            {0},
        },
    .min_operands = 1,
    .max_operands = 1,
    .completion = EF_COMPLETE_CGROUP,
    .run = run_tag,
};

static int run_untag(const struct ef_call *call)
{
    struct ef_error error;
    uint64_t id = 0;

    if (find_cgroup(call->operands[0], &id) < 0)
        return EF_EXIT_FAILED;
    if (ef_daemon_ask(EF_VERB_UNTAG, json_pack("{s:I}", "fence", (json_int_t)id), NULL, NULL,
                      &error) == 0)
        return EF_EXIT_OK;
    return ef_command_fail(&error, EF_EXIT_FAILED);
}

const struct ef_command ef_command_untag = {
    .name = "untag",
    .usage = "CGROUP",
    .summary = "Remove a cgroup's fence (root)",
    .description =
        "Fences above and below it stay. A binding that matches the cgroup tags it again "
        "at the next reload.",
    .min_operands = 1,
    .max_operands = 1,
    .completion = EF_COMPLETE_CGROUP,
    .run = run_untag,
};
