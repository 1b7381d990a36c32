#include "mask/allowing.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "allowed/sessions.h"
#include "base/descriptor.h"
#include "base/json.h"
#include "mask/opened.h"

void ef_allowing_clear(struct ef_allowing *allowing)
{
    ef_project_clear(&allowing->project);
    ef_policy_clear(&allowing->lines);
    ef_close(&allowing->listener);
    free(allowing->trouble);
}

void ef_allowing_finish(const struct ef_allowing *allowing)
{
    EF_FREE char *once =
        ef_allowed_path(EF_EXTENT_ONCE, &allowing->project, allowing->masks->fence);

    if (once)
        unlink(once);
}

/* A fence's number comes again after a boot, which may have ended a session that had lines. */
void ef_allowing_listen(struct ef_allowing *allowing)
{
    ef_allowing_finish(allowing);
    allowing->listener = ef_session_listen(allowing->masks->fence);
}

static bool are_equal(const struct ef_policy *a, const struct ef_policy *b)
{
    bool same = a->rule_count == b->rule_count;

    for (size_t i = 0; same && i < a->rule_count; i++)
        same = ef_rule_compare(&a->rules[i], &b->rules[i]) == 0;
    return same;
}

static void replace_rules(struct ef_allowing *allowing)
{
    struct ef_policy *policy = &allowing->masks->image->policy;

    ef_policy_remove(policy, EF_ALLOWED_FILE, EF_KEYWORD_COUNT);
    ef_policy_remove(policy, EF_FOUND_FILE, EF_KEYWORD_LOCAL);
    for (size_t i = 0; i < allowing->lines.rule_count; i++) {
        struct ef_rule rule = allowing->lines.rules[i];

        rule.file = EF_ALLOWED_FILE;
        rule.line = 1;
        ef_policy_add(policy, &rule);
    }

    EF_AUTO(ef_policy_clear) struct ef_policy shown = {0};

    ef_opened_add_shown_names(&allowing->masks->survey.search, policy, &shown);
    for (size_t i = 0; i < shown.rule_count; i++)
        ef_policy_add(policy, &shown.rules[i]);
}

bool ef_allowing_update(struct ef_allowing *allowing)
{
    EF_AUTO(ef_policy_clear) struct ef_policy lines = {0};
    struct ef_error error;

    if (ef_allowed_load(&allowing->project, allowing->masks->fence, &lines) < 0) {
        free(allowing->trouble);
        allowing->trouble = ef_strdup("the stored lines have an error");
        return false;
    }
    if (are_equal(&lines, &allowing->lines) && !allowing->trouble &&
        !allowing->masks->has_new_rules)
        return false;
    free(EF_TAKE(allowing->trouble));
    ef_policy_clear(&allowing->lines);
    allowing->lines = lines;
    lines = (struct ef_policy){0};
    replace_rules(allowing);
    if (ef_masks_send_rules(allowing->masks, &error) < 0)
        allowing->trouble = ef_strdup(error.text);
    ef_masks_release(allowing->masks);
    ef_brokering_extend(allowing->brokering);
    return true;
}

void ef_allowing_answer(const struct ef_allowing *allowing, int client)
{
    const struct ef_policy *policy = &allowing->masks->image->policy;
    json_t *granted = json_array();

    for (const struct ef_rule *rule = policy->rules; rule < policy->rules + policy->rule_count;
         rule++) {
        if (ef_keyword_is_grant(rule->keyword) && rule->variable.name &&
            strcmp(rule->file, EF_FOUND_FILE) != 0)
            json_array_append_new(granted, ef_json_text(rule->variable.name));
    }

    json_auto_t *answer = json_pack(
        "{s:I, s:s*, s:o, s:o, s:o*, s:b}", "fence", (json_int_t)allowing->masks->fence, "project",
        allowing->project.id, "command", ef_json_text(basename(allowing->command)), "granted",
        granted, "trouble", allowing->trouble ? ef_json_message(allowing->trouble) : NULL,
        "lacks_broker", allowing->brokering->lacks_hosts);
    EF_FREE char *line = ef_json_line(answer);

    send(client, line, strlen(line), MSG_NOSIGNAL);
}
