/* Turns rules into patterns over the texts of abi/paths.h, and gives their verdicts. */
#include <string.h>

#include "abi/paths.h"
#include "automaton/pattern.h"
#include "policy/compile/automata.h"

enum label {
    LABEL_SHOWN,
    LABEL_ABOVE_SHOWN,
    LABEL_UNPROTECTED, /* by a `show` */
    /* The subject of the rest is the rule. Of those that restrict changes, the strictest is first.
     */
    LABEL_GUARDED,
    LABEL_MASKED,
    LABEL_WRITE_PROTECTED,
    LABEL_FROM_TOOLS,
    LABEL_ABOVE,
    LABEL_COUNT,
};

/* The rules for one of the questions that abi/paths.h describes. */
struct question {
    const struct ef_compilation *compilation;
    struct ef_nfa *nfa;
    uint32_t root;
    bool is_of_protection;
    bool folds;
};

static struct ef_label label_for(enum label kind, uint32_t rule)
{
    return (struct ef_label){.kind = kind, .subject = rule};
}

/* Many rules lie below one folder. It is enough that an event can name the first. */
static void mark_above(struct ef_nfa *nfa, uint32_t node, struct ef_label label)
{
    for (uint32_t edge = nfa->nodes[node].links; edge; edge = nfa->edges[edge].next) {
        const struct ef_label *known = ef_nfa_label_of(nfa, nfa->edges[edge].target);

        if (known && known->kind == label.kind)
            return;
    }
    ef_nfa_add_pattern(nfa, node, "", label);
}

/* Follows an absolute pattern, and gives each folder on the way the label `above`. */
static uint32_t descend(struct ef_nfa *nfa, uint32_t node, const char *pattern,
                        struct ef_label above)
{
    for (size_t length; pattern[0] && pattern[1]; pattern += length) {
        length = 1 + strcspn(pattern + 1, "/");
        node = ef_nfa_extend(nfa, node, pattern, length);
        if (pattern[length] && above.kind != LABEL_UNPROTECTED)
            mark_above(nfa, node, above);
    }
    return node;
}

static uint32_t extend(struct ef_nfa *nfa, uint32_t from, const char *pattern)
{
    return ef_nfa_extend(nfa, from, pattern, strlen(pattern));
}

static char *as_asked(const struct question *question, const char *text)
{
    char *copy = ef_strdup(text);

    for (char *at = copy; question->folds && *at; at++)
        *at = (char)ef_path_fold((uint8_t)*at);
    return copy;
}

/* A path stands for itself and all below it. Its wildcards match no `/`. */
static void add_path(const struct question *question, const struct ef_rule *rule,
                     struct ef_label label)
{
    struct ef_nfa *nfa = question->nfa;
    EF_FREE char *pattern = as_asked(question, rule->path.pattern);
    struct ef_label above = label_for(LABEL_ABOVE, label.subject);
    uint32_t end = question->root;

    if (label.kind == LABEL_SHOWN)
        above.kind = LABEL_ABOVE_SHOWN;
    else if (label.kind == LABEL_UNPROTECTED)
        above.kind = label.kind;
    if (ef_rule_is_of_bare_name(rule)) {
        end = extend(nfa, extend(nfa, end, (char[]){EF_LEAD_NAME, '/', '\0'}), pattern);
        ef_nfa_link(nfa, end, ef_nfa_ending(nfa, label, false));
        nfa->initial.path.flags |= question->is_of_protection ? 0 : EF_PATH_FLAG_NAMES;
        return;
    }
    end = pattern[0] == '@' ? extend(nfa, end, pattern) : descend(nfa, end, pattern, above);
    if (end != question->root)
        ef_nfa_link(nfa, end, ef_nfa_ending(nfa, label, false));

    uint32_t below = extend(nfa, end, "/");

    ef_nfa_link(nfa, below, ef_nfa_ending(nfa, label, true));
}

static char *pattern_of_root(const struct ef_mount *mount)
{
    EF_FREE char *quoted = ef_pattern_quote(mount->root);

    return mount->is_versioned ? ef_format("%s/..*", quoted[1] ? quoted : "") : EF_TAKE(quoted);
}

/* What a mount shows goes on as a path does from the mount point, so the two share their nodes. */
static void add_mount(const struct question *question, const struct ef_mount *mount)
{
    struct ef_nfa *nfa = question->nfa;
    EF_FREE char *point = as_asked(question, mount->point);
    EF_FREE char *folder = ef_format("%s/", strcmp(point, "/") == 0 ? "" : point);
    EF_FREE uint32_t *below = NULL;
    EF_FREE uint32_t *at = NULL;
    size_t below_count = ef_nfa_run(nfa, question->root, folder, &below);

    if (below_count == 0)
        return;

    size_t at_count = ef_nfa_run(nfa, question->root, point, &at);
    EF_FREE char *pattern = pattern_of_root(mount);
    EF_FREE char *root = as_asked(question, pattern);
    char lead[EF_DEVICE_LEAD_SIZE + 1] = "";

    ef_path_write_device((uint8_t *)lead, mount->device);

    uint32_t end =
        descend(nfa, extend(nfa, question->root, lead), root, label_for(LABEL_ABOVE, EF_NO_RULE));
    uint32_t slash = extend(nfa, end, "/");

    for (size_t i = 0; i < below_count; i++)
        ef_nfa_link(nfa, slash, below[i]);
    /* Only the labels, or a longer name would match too. */
    for (size_t i = 0; i < at_count; i++) {
        const struct ef_label *label = ef_nfa_label_of(nfa, at[i]);

        if (label)
            ef_nfa_add_pattern(nfa, end, "", *label);
    }
}

static void add_guard(const struct question *question, uint32_t index)
{
    const struct ef_policy *policy = question->compilation->policy;
    const struct ef_rule *rule = &policy->rules[index];

    if (rule->keyword == EF_KEYWORD_SHOW) {
        add_path(question, rule, label_for(LABEL_SHOWN, 0));
    } else if (rule->keyword == EF_KEYWORD_WRITE_PROTECTED) {
        add_path(question, rule, label_for(LABEL_WRITE_PROTECTED, index));
    } else if (rule->keyword == EF_KEYWORD_MASK) {
        add_path(question, rule,
                 label_for(LABEL_MASKED, question->compilation->first_of_line[index]));
    } else if (ef_rule_guards_path(rule)) {
        add_path(question, rule, label_for(LABEL_GUARDED, index));
        question->nfa->initial.path.granted_paths |= ef_bit(ef_rule_bit(policy, rule));
    }
}

static void add_protection(const struct question *question, uint32_t index)
{
    const struct ef_rule *rule = &question->compilation->policy->rules[index];

    if (ef_rule_protects(rule))
        add_path(question, rule,
                 label_for(rule->path.from_tools ? LABEL_FROM_TOOLS : LABEL_WRITE_PROTECTED,
                           question->compilation->first_of_line[index]));
    else if (rule->keyword == EF_KEYWORD_SHOW)
        add_path(question, rule, label_for(LABEL_UNPROTECTED, 0));
}

static void add_question(struct question question)
{
    const struct ef_policy *policy = question.compilation->policy;
    const struct ef_mounts *mounts = question.compilation->mounts;
    struct ef_nfa *nfa = question.nfa;

    if (question.is_of_protection)
        question.root = extend(nfa, question.root, (char[]){EF_LEAD_PROTECTION, '\0'});
    if (question.folds)
        question.root = extend(nfa, question.root, (char[]){EF_LEAD_FOLDED, '\0'});
    for (uint32_t index = 0; index < policy->rule_count; index++) {
        const struct ef_rule *rule = &policy->rules[index];

        nfa->owner = index + 1;
        /* A path that is still to be expanded, such as one below `~`, matches nothing. */
        if (!rule->path.pattern ||
            (!strchr("/@", rule->path.pattern[0]) && !ef_rule_is_of_bare_name(rule)))
            continue;
        if (question.is_of_protection)
            add_protection(&question, index);
        else
            add_guard(&question, index);
    }
    nfa->owner = 0;
    for (size_t i = 0; i < mounts->count; i++)
        add_mount(&question, &mounts->items[i]);
}

static size_t depth_of(const struct ef_rule *rule)
{
    size_t depth = 0;

    for (const char *at = rule->path.pattern; (at = strchr(at, '/')); at++)
        depth += at[1] != '\0';
    return depth;
}

static bool is_containers(const struct ef_rule *rule)
{
    return strcmp(rule->file, EF_CONTAINER_FILE) == 0;
}

/* A container's own grant must not open what a line of root's closes, by whichever path. */
static bool has_written_guard(const struct ef_policy *policy, const struct ef_label *labels,
                              size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if ((labels[i].kind == LABEL_GUARDED || labels[i].kind == LABEL_MASKED) &&
            !is_containers(&policy->rules[labels[i].subject]))
            return true;
    }
    return false;
}

/* A grant or a `lend` opens what is hidden, unless a `hide` names something deeper within it.
 * Returns false if no such rule matches. */
static bool apply_guards(const struct ef_policy *policy, const struct ef_label *labels,
                         size_t count, struct ef_path_verdict *verdict)
{
    const struct ef_rule *rules = policy->rules;
    const struct ef_rule *hide = NULL;
    const struct ef_rule *first = NULL;
    bool is_written = has_written_guard(policy, labels, count);

    for (size_t i = 0; i < count; i++) {
        const struct ef_label *label = &labels[i];

        if (label->kind == LABEL_GUARDED && rules[label->subject].keyword == EF_KEYWORD_HIDE &&
            (!hide || depth_of(&rules[label->subject]) > depth_of(hide)))
            hide = &rules[label->subject];
    }
    for (size_t i = 0; i < count; i++) {
        const struct ef_label *label = &labels[i];
        const struct ef_rule *rule = label->kind == LABEL_GUARDED ? &rules[label->subject] : NULL;

        if (!rule || rule->keyword == EF_KEYWORD_HIDE ||
            (hide && depth_of(hide) > depth_of(rule)) || (is_written && is_containers(rule)))
            continue;
        verdict->granted |= ef_bit(ef_rule_bit(policy, rule));
        if (!first || rule < first)
            first = rule;
    }
    if (!first && !hide)
        return false;
    verdict->rule = (uint16_t)((first ? first : hide) - rules);
    verdict->grant = first ? ef_rule_bit(policy, first) : EF_NO_BIT;
    return true;
}

/* An agent's preset adds `from tools` to the plain masks that all agents' presets have. */
static void apply_masks(const struct ef_policy *policy, const struct ef_label *labels, size_t count,
                        struct ef_path_verdict *verdict)
{
    for (const struct ef_label *label = labels; label < labels + count; label++) {
        if (label->kind != LABEL_MASKED)
            continue;

        uint8_t mask =
            policy->rules[label->subject].path.from_tools ? EF_MASKED_FROM_TOOLS : EF_MASKED;

        if (mask > verdict->mask || (mask == verdict->mask && label->subject < verdict->rule)) {
            verdict->mask = mask;
            verdict->rule = (uint16_t)label->subject;
        }
    }
}

static void decide(const void *context, const struct ef_label *labels, size_t count,
                   union ef_verdict *any)
{
    const struct ef_policy *policy = ((const struct ef_compilation *)context)->policy;
    struct ef_path_verdict *verdict = &any->path;
    const struct ef_path_verdict initial = *verdict;
    static const uint8_t flags[LABEL_COUNT] = {
        [LABEL_GUARDED] = EF_PATH_FLAG_GUARDED,
        [LABEL_MASKED] = EF_PATH_FLAG_GUARDED,
        [LABEL_WRITE_PROTECTED] = EF_PATH_FLAG_WRITE_PROTECTED,
        [LABEL_FROM_TOOLS] = EF_PATH_FLAG_FROM_TOOLS,
        [LABEL_ABOVE] = EF_PATH_FLAG_ABOVE,
        [LABEL_ABOVE_SHOWN] = EF_PATH_FLAG_ABOVE_SHOWN,
    };
    struct ef_label strictest = label_for(LABEL_COUNT, EF_NO_RULE);
    bool is_shown = false;

    for (size_t i = 0; i < count; i++) {
        const struct ef_label *label = &labels[i];

        if (label->kind == LABEL_UNPROTECTED) {
            *verdict = initial;
            verdict->access = EF_PATH_SHOWN;
            verdict->rule = EF_NO_RULE;
            return;
        }
        verdict->flags |= flags[label->kind];
        is_shown |= label->kind == LABEL_SHOWN;
        if ((flags[label->kind] & EF_PATH_FLAGS_RESTRICTED) &&
            (label->kind != strictest.kind ? label->kind < strictest.kind
                                           : label->subject < strictest.subject))
            strictest = *label;
    }

    uint32_t nearby = strictest.subject;

    if (is_shown) {
        verdict->access = EF_PATH_SHOWN;
        verdict->rule = (uint16_t)nearby;
    } else if (verdict->flags & EF_PATH_FLAG_GUARDED) {
        verdict->access = EF_PATH_GUARDED;
        if (!apply_guards(policy, labels, count, verdict))
            apply_masks(policy, labels, count, verdict);
    } else if (nearby != EF_NO_RULE) {
        verdict->rule = (uint16_t)nearby;
    }
}

void ef_paths_make(struct ef_nfa *nfa, const struct ef_compilation *compilation)
{
    const struct ef_policy *policy = compilation->policy;
    const struct ef_rule *seal = ef_policy_find(policy, EF_KEYWORD_SEAL, "*");
    uint32_t start = nfa->start[EF_START_FILE] = ef_nfa_add(nfa, (struct ef_node){.barrier = '/'});
    bool protects = false;

    nfa->decide = decide;
    nfa->initial.path = (struct ef_path_verdict){
        .rule = seal ? (uint16_t)(seal - policy->rules) : EF_NO_RULE,
        .access = seal ? EF_PATH_SEALED : EF_PATH_UNNAMED,
        .grant = EF_NO_BIT,
    };
    for (size_t i = 0; i < policy->rule_count; i++)
        protects |= ef_rule_protects(&policy->rules[i]);
    for (int folds = false; folds <= true; folds++) {
        add_question((struct question){compilation, nfa, start, false, folds});
        if (protects)
            add_question((struct question){compilation, nfa, start, true, folds});
    }
}
