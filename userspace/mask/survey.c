#include "mask/survey.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "automaton/pattern.h"
#include "base/descriptor.h"
#include "base/path.h"
#include "host/query.h"
#include "mask/opened.h"
#include "mask/state.h"
#include "mount_helper/protocol.h"
#include "policy/load/load.h"
#include "policy/path_pattern.h"
#include "secrets/other_projects.h"
#include "secrets/pointers.h"

#define REMEMBERED_ELSEWHERE_MAX 64 /* files outside the working folder that are read again */
#define SETTINGS_MASKED_MAX 200
#define FINDS_APART_MAX 100 /* beyond this many, those that are alike share a rule */
#define FINDS_ALIKE_MIN 8

void ef_survey_clear(struct ef_survey *survey)
{
    ef_secret_search_clear(&survey->search);
    ef_strings_clear(&survey->more);
    ef_set_clear(&survey->remembered);
}

static bool includes(const struct ef_policy *policy, const char *file)
{
    for (size_t i = 0; i < policy->rule_count; i++) {
        if (strcmp(policy->rules[i].file, file) == 0)
            return true;
    }
    return false;
}

/* A policy that has only a `mask` line means the same by a secret as any other. */
static void define(struct ef_definition *definition, const struct ef_policy *policy)
{
    EF_AUTO(ef_image_clear) struct ef_image usual = {0};
    const struct ef_strings names = {(char *[]){"secrets", "sealed", NULL}, 2};

    ef_definition_add(definition, policy);
    if ((!includes(policy, "secrets.policy") || !includes(policy, "sealed.policy")) &&
        ef_image_load(&(struct ef_load){.policies = &names, .diagnostics = stderr}, &usual) == 0)
        ef_definition_add_words(definition, &usual.policy);
}

static void recall(struct ef_survey *survey)
{
    EF_AUTO(ef_strings_clear) struct ef_strings paths = {0};
    EF_FREE char *here = getcwd(NULL, 0);
    EF_FREE char *top = here ? ef_repository_around(here) : NULL;
    size_t elsewhere = 0;

    ef_state_read_found(&paths);
    for (size_t i = paths.count; i-- > 0;) {
        bool is_near = here && ef_path_is_within(paths.items[i], top ? top : here);

        if (ef_set_add(&survey->remembered, paths.items[i]) &&
            (is_near || elsewhere++ < REMEMBERED_ELSEWHERE_MAX))
            ef_strings_add(&survey->more, paths.items[i]);
    }
    survey->search.scope.more = &survey->more;
}

/* Forgets each file that was to be read again, and has gone or holds no secret now. */
static void forget_clean(struct ef_survey *survey, const struct ef_set *found)
{
    EF_AUTO(ef_strings_clear) struct ef_strings kept = {0};
    const struct ef_strings *before = &survey->remembered.list;

    for (size_t i = before->count; i-- > 0;) {
        if (ef_set_has(found, before->items[i]) ||
            !ef_strings_have(&survey->more, before->items[i]))
            ef_strings_add(&kept, before->items[i]);
    }
    if (kept.count == before->count)
        return;
    ef_state_replace_found(&kept);
    ef_set_clear(&survey->remembered);
    for (size_t i = 0; i < kept.count; i++)
        ef_set_add(&survey->remembered, kept.items[i]);
}

static void remember(struct ef_survey *survey, const char *path)
{
    if (survey->remembers && !survey->is_fenced && ef_set_add(&survey->remembered, path))
        ef_state_add_found(path);
}

static void add_mask(struct ef_policy *policy, const char *path)
{
    EF_FREE char *pattern = ef_path_quote(path);

    ef_policy_add_found(policy, EF_KEYWORD_MASK, pattern, NULL);
}

void ef_survey_add_file(struct ef_survey *survey, struct ef_policy *policy, const char *path)
{
    add_mask(policy, path);
    remember(survey, path);
}

/* A masked bare name counts for nothing among dependencies. */
static bool has_rule(const struct ef_policy *policy, const struct ef_place *place)
{
    EF_FREE char *quoted = ef_path_quote(place->path);
    bool is_of_packages =
        strstr(place->path, "/node_modules/") || strstr(place->path, "/site-packages/");

    if (place->area == EF_AREA_STORE)
        return true;
    for (const struct ef_rule *rule = policy->rules; rule < policy->rules + policy->rule_count;
         rule++) {
        bool shows = rule->keyword == EF_KEYWORD_SHOW;

        if (!shows && !ef_rule_guards_path(rule))
            continue;
        if (ef_rule_is_of_bare_name(rule)
                ? !is_of_packages && ef_pattern_matches(rule->path.pattern, basename(place->path))
                : shows && ef_path_covers(rule->path.pattern, quoted))
            return true;
    }
    return false;
}

/* Returns the pattern of the files in the same folder that have the same extension. */
static char *pattern_of_alike(const char *path)
{
    const char *name = basename(path);
    const char *dot = strrchr(name, '.');
    EF_FREE char *folder = ef_copy(path, (size_t)(name - path));
    EF_FREE char *extension = ef_path_quote(dot && dot > name ? dot : name);
    EF_FREE char *rest = ef_format(dot && dot > name ? "/*%s" : "/%s", extension);

    return ef_path_join(folder, rest);
}

/* Each path costs the tables a state for each byte, and a folder of test keys may hold thousands.
 */
static void add_masks(const struct ef_strings *paths, struct ef_policy *found)
{
    EF_AUTO(ef_interner_clear) struct ef_interner patterns = {0};
    EF_FREE uint32_t *group_of = ef_alloc(paths->count, sizeof(*group_of));
    EF_FREE size_t *sizes = ef_alloc(paths->count, sizeof(*sizes));

    for (size_t i = 0; paths->count > FINDS_APART_MAX && i < paths->count; i++) {
        EF_FREE char *pattern = pattern_of_alike(paths->items[i]);

        group_of[i] = ef_interner_add(&patterns, pattern, strlen(pattern) + 1);
        sizes[group_of[i]]++;
    }
    for (size_t i = 0; i < paths->count; i++) {
        if (sizes[group_of[i]] < FINDS_ALIKE_MIN)
            add_mask(found, paths->items[i]);
        else
            ef_policy_add_found(found, EF_KEYWORD_MASK,
                                ef_interner_get(&patterns, group_of[i], NULL), NULL);
    }
}

/*
 * Masks the start-up files and clients' settings that hold no secret yet, so that a key which the
 * user pastes into one is never open, not even until the change has been noticed.
 */
static void mask_settings(const struct ef_survey *survey, const struct ef_policy *policy,
                          struct ef_policy *found)
{
    const char *home = survey->search.places.home;
    size_t count = 0;

    for (const struct ef_rule *rule = policy->rules;
         rule < policy->rules + policy->rule_count && count < SETTINGS_MASKED_MAX; rule++) {
        const char *path = rule->path.pattern;
        struct stat file;

        if (rule->keyword != EF_KEYWORD_PROTECT || rule->path.from_tools || strpbrk(path, "*?\\") ||
            !ef_path_is_within(path, home))
            continue;

        const struct ef_place *place = ef_places_find(&survey->search.places, path);

        if (place ? place->area == EF_AREA_PROTECTED && stat(path, &file) == 0 &&
                        !(file.st_mode & 0111)
                  : ef_file_kind_of(path) == EF_FILE_PROFILE && lstat(path, &file) < 0)
            count += ef_policy_add_found(found, EF_KEYWORD_MASK, path, NULL);
    }
}

static void add_rules(struct ef_survey *survey, const struct ef_policy *policy,
                      struct ef_policy *found)
{
    const struct ef_secret_search *search = &survey->search;
    EF_AUTO(ef_set_clear) struct ef_set paths = {0};

    for (size_t i = 0; i < search->file_count; i++) {
        if (ef_found_file_needs_mask(&search->files[i]) &&
            !has_rule(policy, search->files[i].place))
            ef_set_add(&paths, search->files[i].place->path);
    }
    add_masks(&paths.list, found);
    if (survey->is_fenced)
        return;
    if (survey->remembers && search->finder.definition.folders.list.count > 0)
        forget_clean(survey, &paths);
    for (size_t i = 0; i < paths.list.count; i++)
        remember(survey, paths.list.items[i]);
    if (!search->places.home)
        return;
    mask_settings(survey, policy, found);
    for (const char *const *name = ef_other_projects_names; *name; name++)
        ef_policy_add_found(found, EF_KEYWORD_MASK, *name, NULL);
}

/* An outer run has searched already, and has closed what it found. */
static bool has_outer_masks(void)
{
    struct stat folder;
    struct stat parent;

    return stat(EF_COPIES_FOLDER, &folder) == 0 && stat(EF_COPIES_FOLDER "/..", &parent) == 0 &&
           folder.st_dev != parent.st_dev;
}

static void hide_pointed(const struct ef_survey *survey, const struct ef_policy *policy,
                         const struct ef_strings *paths, struct ef_policy *found)
{
    for (size_t i = 0; i < paths->count; i++) {
        const struct ef_place *known = ef_places_find(&survey->search.places, paths->items[i]);
        const struct ef_place other = {.path = paths->items[i], .area = EF_AREA_OTHER_PROJECT};
        EF_FREE char *pattern = ef_path_quote(paths->items[i]);

        if (!has_rule(policy, known ? known : &other))
            ef_policy_add_found(found, EF_KEYWORD_HIDE, pattern, NULL);
    }
}

void ef_survey_run(void *context, const struct ef_policy *policy, struct ef_policy *found)
{
    struct ef_survey *survey = context;
    struct ef_secret_search *search = &survey->search;
    EF_AUTO(ef_pointed_files_clear) struct ef_pointed_files pointed = {0};

    survey->has_run = true;
    survey->judges_values = ef_policy_judges_values(policy) && policy->mode != EF_MODE_ENFORCE;
    survey->is_fenced = ef_query_is_fenced();
    search->scope.is_quick = true;
    search->scope.skips_guarded = survey->is_fenced;
    define(&search->finder.definition, policy);
    if (!survey->is_fenced && search->finder.definition.folders.list.count > 0)
        recall(survey);
    if (survey->judges_values && !survey->is_fenced) {
        ef_opened_note_variables(search, policy);
        ef_pointed_files_list(&search->finder, environ, &pointed);
    }
    for (size_t i = 0; i < pointed.to_search.count; i++)
        ef_strings_add_once(&survey->more, pointed.to_search.items[i]);
    if (survey->is_fenced && has_outer_masks())
        ef_secret_search_variables(search, environ);
    else
        ef_secret_search_run(search, environ);
    add_rules(survey, policy, found);
    hide_pointed(survey, policy, &pointed.secret, found);
    if (survey->judges_values)
        ef_opened_add_rules(search, policy, found);
    ef_policy_add_found(found, EF_KEYWORD_SHOW, EF_COPY_NAME, EF_READ_ONLY);
}

enum ef_outcome ef_survey_read(struct ef_survey *survey, const struct ef_place *place, int fd,
                               const struct ef_path_verdict *verdict, struct ef_found_file *file)
{
    if (ef_secret_search_file(&survey->search, place, fd, file) < 0)
        return EF_OUTCOME_CLOSED;
    if (!ef_found_file_needs_mask(file))
        return EF_OUTCOME_OPEN;
    return file->secrets.is_whole || verdict->mask == EF_MASKED_FROM_TOOLS ? EF_OUTCOME_CLOSED
                                                                           : EF_OUTCOME_COPY;
}

enum ef_outcome ef_survey_foretell(struct ef_survey *survey, const struct ef_access *access)
{
    const struct ef_place *place = ef_places_find(&survey->search.places, access->path);

    if (!access->verdict.mask || !place || survey->is_fenced)
        return access->is_open ? EF_OUTCOME_OPEN : EF_OUTCOME_CLOSED;

    EF_AUTO(ef_found_file_clear) struct ef_found_file file = {0};
    EF_CLOSE int fd = ef_place_open(place);
    enum ef_outcome outcome = ef_survey_read(survey, place, fd, &access->verdict, &file);
    struct stat status;

    /* envfence-mask covers only its caller's files. */
    if (outcome == EF_OUTCOME_COPY && getuid() != 0 && fstat(fd, &status) == 0 &&
        status.st_uid != getuid())
        return EF_OUTCOME_CLOSED;
    return outcome;
}
