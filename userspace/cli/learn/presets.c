/* Finds the presets that fit by trying each one, so that a new preset needs no change here. */
#include <string.h>

#include "advice/remedy.h"
#include "base/strings.h"
#include "cli/learn/learn.h"
#include "policy/load/load.h"
#include "policy/load/presets.h"
#include "policy/match.h"

#define COVERED_MIN 3 /* fewer names are clearer as a line of their own */

struct ef_entry_verdict ef_learn_judge(const struct ef_image *image, const char *name, bool insider)
{
    EF_FREE char *entry = ef_format("%s=\001", name);

    return ef_tables_match(image->tables, insider ? EF_START_INSIDER : EF_START_OUTSIDER, entry);
}

static bool passes(const struct ef_image *image, const char *name, bool insider)
{
    return ef_learn_judge(image, name, insider).reason == EF_REASON_NONE;
}

static bool is_unlisted(const struct ef_image *image, const char *name, bool insider)
{
    return ef_learn_judge(image, name, insider).reason == EF_REASON_NOT_ALLOWED;
}

int ef_learn_load(const struct ef_strings *policies, const char *more,
                  const struct ef_strings *allows, struct ef_image *image)
{
    EF_AUTO(ef_strings_clear) struct ef_strings all = {0};
    const struct ef_load load = {.policies = &all,
                                 .allows = allows,
                                 .resolve_programs = true,
                                 .subject = EF_SUBJECT_CALLER,
                                 .mode = "audit",
                                 .diagnostics = fopen("/dev/null", "we")};

    if (!load.diagnostics)
        return -errno;
    for (size_t i = 0; i < policies->count; i++)
        ef_strings_add(&all, policies->items[i]);
    if (more)
        ef_strings_add(&all, more);

    int result = ef_image_load(&load, image);

    fclose(load.diagnostics);
    return result;
}

static bool has_rule(const struct ef_policy *policy, const struct ef_rule *rule)
{
    for (size_t i = 0; i < policy->rule_count; i++) {
        if (ef_rule_compare(&policy->rules[i], rule) == 0)
            return true;
    }
    return false;
}

/* Returns a bit for each keyword of which the preset would add a rule. */
static unsigned added_keywords(const struct ef_policy *preset, const struct ef_policy *start)
{
    unsigned keywords = 0;

    for (size_t i = 0; i < preset->rule_count; i++) {
        if (!has_rule(start, &preset->rules[i]))
            keywords |= 1U << preset->rules[i].keyword;
    }
    return keywords;
}

static void offer(struct ef_preset_choice *choice, const char *name, const struct ef_image *preset,
                  const struct ef_image *start, const struct ef_observations *observations)
{
    EF_AUTO(ef_strings_clear) struct ef_strings words = {0};

    for (size_t i = 0; i < observations->count; i++) {
        const struct ef_observed_name *observed = &observations->names[i];
        EF_FREE char *word = ef_name_show(observed->name);

        if (observed->inherited && is_unlisted(start, observed->name, false) &&
            passes(preset, observed->name, false))
            ef_strings_add(&words, word);
    }

    EF_FREE char *list = ef_strings_join(&words, " ");

    if (words.count > 0)
        ef_observations_remark(&choice->offers, "# include %s  # has %s", name, list);
}

static size_t count_covered(const struct ef_image *preset, const struct ef_image *start,
                            const struct ef_observations *observations)
{
    size_t covered = 0;

    for (size_t i = 0; i < observations->count; i++) {
        const struct ef_observed_name *observed = &observations->names[i];

        covered += observed->setter && passes(preset, observed->name, true) &&
                   is_unlisted(start, observed->name, true);
    }
    return covered;
}

void ef_preset_choice_find(struct ef_preset_choice *choice, const struct ef_proposal *proposal,
                           const struct ef_observations *observations)
{
    /*
     * A preset may add `deny` rules only if the proposal builds on `base`. They refuse nothing that
     * `base` allows, but could refuse what a policy of the user's does.
     */
    const unsigned denials =
        1U << EF_KEYWORD_DENY | 1U << EF_KEYWORD_SUSPECT | 1U << EF_KEYWORD_HARMLESS;
    const unsigned harmless = 1U << EF_KEYWORD_LOCAL | (proposal->extends ? 0 : denials);
    const unsigned plain =
        1U << EF_KEYWORD_ALLOW | 1U << EF_KEYWORD_LOCAL | denials | 1U << EF_KEYWORD_SHOW;
    size_t most = COVERED_MIN - 1;

    for (const struct ef_preset *preset = ef_presets; preset->name; preset++) {
        EF_AUTO(ef_image_clear) struct ef_image image = {0};
        EF_FREE char *name = ef_strdup(preset->name);
        const struct ef_load load = {.policies = &(struct ef_strings){&name, 1},
                                     .diagnostics = stderr};

        /* A preset with a mode or with `local *` is a whole policy, unfit to be included. */
        if (ef_image_load(&load, &image) < 0 || image.policy.mode_written ||
            ef_policy_find(&image.policy, EF_KEYWORD_LOCAL, "*"))
            continue;

        unsigned added = added_keywords(&image.policy, &proposal->start->policy);
        size_t covered =
            added & ~harmless ? 0 : count_covered(&image, proposal->start, observations);

        if (!(added & ~plain))
            offer(choice, name, &image, proposal->start, observations);
        if (covered > most) {
            most = covered;
            choice->included = preset->name;
        }
    }
    if (choice->included &&
        ef_learn_load(proposal->policies, choice->included, NULL, &choice->image) < 0)
        choice->included = NULL;
}

void ef_preset_choice_clear(struct ef_preset_choice *choice)
{
    ef_image_clear(&choice->image);
    ef_strings_clear(&choice->offers);
}
