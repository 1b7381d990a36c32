/* Turns rules into patterns over the texts of abi/paths.h, and gives their verdicts. */
#include <string.h>

#include "abi/paths.h"
#include "automaton/pattern.h"
#include "policy/compile/compiler.h"

static const struct ef_label *label_of(const struct ef_compiler *compiler, uint32_t number)
{
    return ef_interner_get(&compiler->labels, number - 1, NULL);
}

/* Many rules lie below one folder. It is enough that an event can name the first. */
static void mark_above(struct ef_compiler *compiler, uint32_t node, struct ef_label label)
{
    const struct ef_nfa *nfa = &compiler->nfa;

    for (uint32_t edge = nfa->nodes[node].links; edge; edge = nfa->edges[edge].next) {
        uint32_t number = nfa->nodes[nfa->edges[edge].target].label;

        if (number && label_of(compiler, number)->kind == label.kind)
            return;
    }

    uint32_t ending = ef_compiler_ending(compiler, label, false);

    ef_nfa_link(&compiler->nfa, node, ending);
}

/* Follows an absolute pattern, and gives each folder on the way the label `above`. */
static uint32_t descend(struct ef_compiler *compiler, uint32_t node, const char *pattern,
                        struct ef_label above)
{
    for (size_t length; pattern[0] && pattern[1]; pattern += length) {
        length = 1 + strcspn(pattern + 1, "/");
        node = ef_nfa_extend(&compiler->nfa, node, pattern, length);
        if (pattern[length] && above.kind != EF_LABEL_UNPROTECTED)
            mark_above(compiler, node, above);
    }
    return node;
}

static uint32_t extend(struct ef_compiler *compiler, uint32_t from, const char *pattern)
{
    return ef_nfa_extend(&compiler->nfa, from, pattern, strlen(pattern));
}

/* The rules for one of the questions that abi/paths.h describes. */
struct question {
    uint32_t root;
    bool is_of_protection;
    bool folds;
};

static char *as_asked(const struct question *question, const char *text)
{
    char *copy = ef_strdup(text);

    for (char *at = copy; question->folds && *at; at++)
        *at = (char)ef_path_fold((uint8_t)*at);
    return copy;
}

/* A path stands for itself and all below it. Its wildcards match no `/`. */
static void add_path(struct ef_compiler *compiler, const struct question *question,
                     const struct ef_rule *rule, struct ef_label label)
{
    struct ef_nfa *nfa = &compiler->nfa;
    EF_FREE char *pattern = as_asked(question, rule->name);
    struct ef_label above = {EF_LABEL_ABOVE, 0, label.subject};
    uint32_t end = question->root;

    if (label.kind == EF_LABEL_SHOWN)
        above.kind = EF_LABEL_ABOVE_SHOWN;
    else if (label.kind == EF_LABEL_UNPROTECTED)
        above.kind = label.kind;
    if (ef_rule_is_of_bare_name(rule)) {
        end = extend(compiler, extend(compiler, end, (char[]){EF_LEAD_NAME, '/', '\0'}), pattern);
        ef_nfa_link(nfa, end, ef_compiler_ending(compiler, label, false));
        compiler->any_path.flags |= question->is_of_protection ? 0 : EF_PATH_FLAG_NAMES;
        return;
    }
    end =
        pattern[0] == '@' ? extend(compiler, end, pattern) : descend(compiler, end, pattern, above);
    if (end != question->root)
        ef_nfa_link(nfa, end, ef_compiler_ending(compiler, label, false));

    uint32_t below = extend(compiler, end, "/");

    ef_nfa_link(nfa, below, ef_compiler_ending(compiler, label, true));
}

/* Returns the nodes that are alive after a text, but for the one that always is. */
static size_t find_alive(const struct ef_compiler *compiler, uint32_t root, const char *text,
                         uint32_t **nodes)
{
    size_t count = ef_nfa_run(&compiler->nfa, root, text, nodes);
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        uint32_t number = compiler->nfa.nodes[(*nodes)[i]].label;

        if (!number || label_of(compiler, number)->kind != EF_LABEL_PATH)
            (*nodes)[kept++] = (*nodes)[i];
    }
    return kept;
}

/* What a mount shows goes on as a path does from the mount point, so the two share their nodes. */
static void add_mount(struct ef_compiler *compiler, const struct question *question,
                      const struct ef_mount *mount)
{
    struct ef_nfa *nfa = &compiler->nfa;
    EF_FREE char *point = as_asked(question, mount->point);
    EF_FREE char *folder = ef_format("%s/", strcmp(point, "/") == 0 ? "" : point);
    EF_FREE uint32_t *below = NULL;
    EF_FREE uint32_t *at = NULL;
    size_t below_count = find_alive(compiler, question->root, folder, &below);

    if (below_count == 0)
        return;

    size_t at_count = find_alive(compiler, question->root, point, &at);
    EF_FREE char *quoted = ef_pattern_quote(mount->root);
    EF_FREE char *root = as_asked(question, quoted);
    char lead[EF_DEVICE_LEAD_SIZE + 1] = "";

    ef_path_write_device((uint8_t *)lead, mount->device);

    uint32_t end = descend(compiler, extend(compiler, question->root, lead), root,
                           (struct ef_label){EF_LABEL_ABOVE, 0, EF_NO_RULE});
    uint32_t slash = extend(compiler, end, "/");

    for (size_t i = 0; i < below_count; i++)
        ef_nfa_link(nfa, slash, below[i]);
    /* Only the labels, or a longer name would match too. */
    for (size_t i = 0; i < at_count; i++) {
        uint32_t number = nfa->nodes[at[i]].label;

        if (number) {
            uint32_t ending = ef_compiler_ending(compiler, *label_of(compiler, number), false);

            ef_nfa_link(nfa, end, ending);
        }
    }
}

static void add_guard(struct ef_compiler *compiler, const struct question *question, uint32_t index)
{
    const struct ef_rule *rule = &compiler->policy->rules[index];

    if (rule->keyword == EF_KEYWORD_SHOW) {
        add_path(compiler, question, rule, (struct ef_label){.kind = EF_LABEL_SHOWN});
    } else if (rule->keyword == EF_KEYWORD_WRITE_PROTECTED) {
        add_path(compiler, question, rule, (struct ef_label){EF_LABEL_WRITE_PROTECTED, 0, index});
    } else if (ef_rule_guards_path(rule)) {
        add_path(compiler, question, rule, (struct ef_label){EF_LABEL_GUARDED, 0, index});
        compiler->any_path.granted_paths |= ef_bit(ef_rule_bit(compiler->policy, rule));
    }
}

static void add_protection(struct ef_compiler *compiler, const struct question *question,
                           uint32_t index)
{
    const struct ef_rule *rule = &compiler->policy->rules[index];
    bool is_from_tools = rule->keyword == EF_KEYWORD_PROTECT && rule->value;

    if (ef_rule_protects(rule))
        add_path(compiler, question, rule,
                 (struct ef_label){is_from_tools ? EF_LABEL_FROM_TOOLS : EF_LABEL_WRITE_PROTECTED,
                                   0, compiler->first_of_line[index]});
    else if (rule->keyword == EF_KEYWORD_SHOW)
        add_path(compiler, question, rule, (struct ef_label){.kind = EF_LABEL_UNPROTECTED});
}

static void add_question(struct ef_compiler *compiler, bool is_of_protection, bool folds)
{
    const struct ef_policy *policy = compiler->policy;
    struct question question = {compiler->nfa.start[EF_START_FILE], is_of_protection, folds};

    if (is_of_protection)
        question.root = extend(compiler, question.root, (char[]){EF_LEAD_PROTECTION, '\0'});
    if (folds)
        question.root = extend(compiler, question.root, (char[]){EF_LEAD_FOLDED, '\0'});
    for (uint32_t index = 0; index < policy->rule_count; index++) {
        const struct ef_rule *rule = &policy->rules[index];

        compiler->nfa.owner = index + 1;
        /* A path that is still to be expanded, such as one below `~`, matches nothing. */
        if (!strchr("/@", rule->name[0]) && !ef_rule_is_of_bare_name(rule))
            continue;
        if (is_of_protection)
            add_protection(compiler, &question, index);
        else
            add_guard(compiler, &question, index);
    }
    compiler->nfa.owner = 0;
    for (size_t i = 0; i < compiler->mounts->count; i++)
        add_mount(compiler, &question, &compiler->mounts->items[i]);
}

void ef_compiler_add_paths(struct ef_compiler *compiler)
{
    const struct ef_policy *policy = compiler->policy;
    const struct ef_rule *seal = ef_policy_find(policy, EF_KEYWORD_SEAL, "*");
    struct ef_nfa *nfa = &compiler->nfa;
    bool protects = false;

    compiler->any_path = (struct ef_path_verdict){
        .rule = seal ? (uint16_t)(seal - policy->rules) : EF_NO_RULE,
        .access = seal ? EF_PATH_SEALED : EF_PATH_UNNAMED,
        .grant = EF_NO_BIT,
        .no_bit = EF_NO_BIT,
    };
    nfa->nodes[nfa->start[EF_START_FILE]].barrier = '/';
    ef_nfa_link(nfa, nfa->start[EF_START_FILE],
                ef_compiler_ending(compiler, (struct ef_label){.kind = EF_LABEL_PATH}, true));
    for (size_t i = 0; i < policy->rule_count; i++)
        protects |= ef_rule_protects(&policy->rules[i]);
    for (int folds = false; folds <= true; folds++) {
        add_question(compiler, false, folds);
        if (protects)
            add_question(compiler, true, folds);
    }
}

static size_t depth_of(const struct ef_rule *rule)
{
    size_t depth = 0;

    for (const char *at = rule->name; (at = strchr(at, '/')); at++)
        depth += at[1] != '\0';
    return depth;
}

/* A grant or a `lend` opens what is hidden, unless a `hide` names something deeper within it. */
static void apply_guards(const struct ef_compiler *compiler, const uint32_t *labels, size_t count,
                         struct ef_path_verdict *verdict)
{
    const struct ef_rule *rules = compiler->policy->rules;
    const struct ef_rule *hide = NULL;
    const struct ef_rule *first = NULL;

    for (size_t i = 0; i < count; i++) {
        const struct ef_label *label = label_of(compiler, labels[i]);

        if (label->kind == EF_LABEL_GUARDED && rules[label->subject].keyword == EF_KEYWORD_HIDE &&
            (!hide || depth_of(&rules[label->subject]) > depth_of(hide)))
            hide = &rules[label->subject];
    }
    for (size_t i = 0; i < count; i++) {
        const struct ef_label *label = label_of(compiler, labels[i]);
        const struct ef_rule *rule =
            label->kind == EF_LABEL_GUARDED ? &rules[label->subject] : NULL;

        if (!rule || rule->keyword == EF_KEYWORD_HIDE || (hide && depth_of(hide) > depth_of(rule)))
            continue;
        verdict->granted |= ef_bit(ef_rule_bit(compiler->policy, rule));
        if (!first || rule < first)
            first = rule;
    }
    verdict->access = EF_PATH_GUARDED;
    verdict->rule = (uint16_t)((first ? first : hide) - rules);
    verdict->grant = first ? ef_rule_bit(compiler->policy, first) : EF_NO_BIT;
}

void ef_compiler_decide_path(const struct ef_compiler *compiler, const uint32_t *labels,
                             size_t count, struct ef_path_verdict *verdict)
{
    static const uint8_t flags[EF_LABEL_KIND_COUNT] = {
        [EF_LABEL_GUARDED] = EF_PATH_FLAG_GUARDED,
        [EF_LABEL_WRITE_PROTECTED] = EF_PATH_FLAG_WRITE_PROTECTED,
        [EF_LABEL_FROM_TOOLS] = EF_PATH_FLAG_FROM_TOOLS,
        [EF_LABEL_ABOVE] = EF_PATH_FLAG_ABOVE,
        [EF_LABEL_ABOVE_SHOWN] = EF_PATH_FLAG_ABOVE_SHOWN,
    };
    struct ef_label strictest = {EF_LABEL_KIND_COUNT, 0, EF_NO_RULE};
    bool is_shown = false;

    *verdict = compiler->any_path;
    for (size_t i = 0; i < count; i++) {
        const struct ef_label *label = label_of(compiler, labels[i]);

        if (label->kind == EF_LABEL_UNPROTECTED) {
            *verdict = compiler->any_path;
            verdict->access = EF_PATH_SHOWN;
            verdict->rule = EF_NO_RULE;
            return;
        }
        verdict->flags |= flags[label->kind];
        is_shown |= label->kind == EF_LABEL_SHOWN;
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
        apply_guards(compiler, labels, count, verdict);
    } else if (nearby != EF_NO_RULE) {
        verdict->rule = (uint16_t)nearby;
    }
}
