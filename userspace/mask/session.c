#include "mask/session.h"

#include <string.h>

#include "base/escape.h"
#include "base/json.h"
#include "base/path.h"
#include "host/query.h"
#include "mask/agent_start.h"
#include "mask/registries.h"
#include "policy/names.h"
#include "secrets/git_index.h"

#define NAMES_SHOWN 3
#define KEYS_DESCRIBED 30

static void search(void *context, const struct ef_policy *policy, struct ef_policy *found)
{
    struct ef_mask_session *session = context;
    struct ef_survey *survey = &session->masks.survey;

    if (!ef_query_is_fenced())
        ef_watcher_open(&session->watcher, &session->allowing);
    ef_survey_run(survey, policy, found);
    ef_registries_add_rules(&session->masks, policy, found);
    ef_brokering_add_rules(&session->masks, policy, found);
    if (!survey->judges_values || policy->mode != EF_MODE_STRIP)
        return;
    if (!survey->is_fenced)
        session->setup.kind = ef_agent_kind_of(session->allowing.command);
    ef_setup_add_rules(&session->setup, policy, &survey->search, found);
}

int ef_mask_session_open(struct ef_mask_session *session, const char *command, struct ef_load *load,
                         struct ef_image *image)
{
    *session = (struct ef_mask_session){
        .masks = {.survey.remembers = true, .image = image, .mounter = EF_NO_MOUNTER},
        .brokering = EF_NO_BROKERING,
        .allowing = {&session->masks, &session->brokering, ef_project_identify(), command,
                     .listener = -1},
        .watcher.inotify = -1,
    };
    session->brokering.masks = &session->masks;
    load->search = search;
    load->search_context = session;
    load->other_projects = &session->setup.other_projects.list;
    load->allowed = &session->allowing.lines;
    return ef_query_is_fenced()
               ? 0
               : ef_allowed_load(&session->allowing.project, 0, &session->allowing.lines);
}

void ef_mask_session_clear(struct ef_mask_session *session)
{
    ef_watcher_clear(&session->watcher);
    ef_allowing_clear(&session->allowing);
    ef_setup_clear(&session->setup);
    ef_brokering_clear(&session->brokering);
    ef_masks_clear(&session->masks);
    ef_set_clear(&session->with_stand_ins);
}

bool ef_mask_session_prepare(struct ef_mask_session *session, enum ef_mode mode,
                             struct ef_strings *command)
{
    struct ef_masks *masks = &session->masks;

    masks->mode = mode;
    if (masks->survey.has_run && !masks->survey.is_fenced && mode != EF_MODE_AUDIT)
        ef_mounter_open(&masks->mounter, &masks->trouble);
    if (session->setup.kind)
        ef_agent_start_prepare(&session->setup, masks, command);
    return masks->survey.has_run;
}

json_t *ef_mask_session_describe(const struct ef_mask_session *session)
{
    const struct ef_survey *survey = &session->masks.survey;
    const struct ef_secret_search *found = &survey->search;
    EF_AUTO(ef_strings_clear) struct ef_strings stand_ins = {0};
    EF_AUTO(ef_strings_clear) struct ef_strings keys = {0};

    if (!survey->judges_values || survey->is_fenced || session->masks.mode != EF_MODE_STRIP)
        return NULL;
    for (size_t i = 0; i < found->variable_count; i++)
        ef_strings_add(&stand_ins, found->variables[i].name);
    for (const struct ef_found_file *file = found->files; file < found->files + found->file_count;
         file++) {
        bool is_at_hand = file->place->kind == EF_FILE_ENV && found->places.project &&
                          ef_path_is_within(file->place->path, found->places.project);

        for (size_t i = 0; is_at_hand && i < file->secrets.count && keys.count < KEYS_DESCRIBED;
             i++) {
            const struct ef_secret *secret = &file->secrets.items[i];

            if (secret->name && !secret->is_committed && ef_name_looks_conventional(secret->name))
                ef_strings_add_once(&keys, secret->name);
        }
    }
    return json_pack("{s:s*, s:o, s:o, s:o}", "project", session->allowing.project.id, "stand_ins",
                     ef_json_texts(stand_ins.items), "keys", ef_json_texts(keys.items),
                     "unapproved", ef_json_texts(session->setup.unapproved.items));
}

static struct ef_strings list_variables(struct ef_masks *masks)
{
    const struct ef_secret_search *found = &masks->survey.search;
    struct ef_strings entries = {0};

    for (size_t i = 0; i < found->variable_count; i++) {
        const struct ef_found_variable *variable = &found->variables[i];
        size_t size = 0;
        EF_FREE char *value = ef_masks_copy(masks, variable->value, strlen(variable->value),
                                            &variable->secrets, &size);
        EF_FREE char *entry = ef_format("%s=%s", variable->name, value);

        ef_strings_add(&entries, entry);
    }
    return entries;
}

static char *list_some(const struct ef_strings *paths)
{
    const struct ef_strings first = {paths->items,
                                     paths->count < NAMES_SHOWN ? paths->count : NAMES_SHOWN};
    EF_FREE char *list = ef_strings_join(&first, ", ");
    EF_FREE char *shown = ef_escape_text(list);

    return paths->count > NAMES_SHOWN
               ? ef_format("%s and %zu more", shown, paths->count - NAMES_SHOWN)
               : EF_TAKE(shown);
}

static void say_what_is_missing(const struct ef_masks *masks)
{
    const struct ef_strings *unsearched = &masks->survey.search.gaps.paths[EF_GAP_TOO_MANY].list;
    const char *project = masks->survey.search.places.project;
    EF_FREE char *hidden = list_some(&masks->hidden.list);

    if (masks->survey.is_fenced)
        ef_say(
            "inside another fence, masked files are hidden, but for those that have a copy there");
    if (masks->hidden.list.count > 0)
        ef_say("warning: no copy with stand-ins, so hidden instead: %s (%s%s)", hidden,
               masks->trouble.text, masks->mounter.socket < 0 ? "; see `envfence doctor`" : "");
    if (project && ef_strings_have(unsearched, project))
        ef_say("warning: only the first %d files of this project were searched for secrets",
               EF_PROJECT_ENTRIES_MAX);
}

/* The agent's first request will fail, and its own message cannot name the cause. */
static void say_keys_held_back(const struct ef_setup *setup)
{
    EF_FREE char *keys = list_some(&setup->keys_held_back);

    if (setup->keys_held_back.count > 0)
        ef_say("%s goes without %s, which this project's MCP settings could send anywhere; "
               "approve or remove those, and start it again",
               setup->kind->command, keys);
}

json_t *ef_mask_session_apply(struct ef_mask_session *session, uint64_t fence, pid_t command)
{
    struct ef_masks *masks = &session->masks;
    json_int_t copies = 0;
    json_auto_t *broker = NULL;
    struct ef_error error;

    masks->fence = fence;
    if (masks->mounter.socket >= 0)
        ef_mounter_await(&masks->mounter, &masks->trouble);
    if (!masks->survey.is_fenced)
        ef_masks_examine(masks, &masks->survey.search.places);
    for (size_t i = 0; i < masks->count; i++)
        copies += masks->files[i].is_covered;
    if (session->speaks && masks->mode != EF_MODE_AUDIT)
        say_what_is_missing(masks);
    if (!masks->survey.is_fenced && masks->mode != EF_MODE_AUDIT &&
        ef_brokering_open(&session->brokering, command, &broker, &error) < 0 && session->speaks)
        ef_say("warning: tools cannot log in, as there is no broker: %s", error.text);
    ef_mask_session_check_git(session);
    if (masks->survey.judges_values && !masks->survey.is_fenced && masks->mode == EF_MODE_STRIP)
        ef_allowing_listen(&session->allowing);
    ef_setup_serve(&session->setup, fence);
    say_keys_held_back(&session->setup);
    if (session->setup.has_too_many_secrets)
        ef_say("warning: a fence has room for %d grants, so some MCP servers go without their "
               "secrets; remove the servers that you do not use",
               EF_GRANTS_MAX);

    EF_AUTO(ef_strings_clear) struct ef_strings stand_ins = list_variables(masks);
    json_t *set = ef_agent_start_entries(&session->setup, masks, &stand_ins, command);

    json_array_extend(set, broker);
    return json_pack("{s:o, s:o, s:I, s:o}", "set", set, "variables",
                     ef_json_texts(stand_ins.items), "copies", copies, "registries",
                     ef_registries_describe(masks));
}

static bool holds_stand_in(struct ef_git_head *head, const char *top, const char *path,
                           enum ef_git_version version)
{
    EF_FREE char *bytes = NULL;
    size_t size = 0;

    return ef_git_read(head, version, top, path, &bytes, &size) == 0 &&
           ef_holds_stand_in(bytes, size);
}

/* Even --quiet does not silence this, since `git checkout .` would now destroy the secret. */
void ef_mask_session_check_git(struct ef_mask_session *session)
{
    struct ef_git_head *head = &session->masks.survey.search.head;

    for (size_t i = 0; i < session->masks.count; i++) {
        const struct ef_masked_file *file = &session->masks.files[i];
        const char *path = file->place.path;
        EF_FREE char *top = file->is_covered ? ef_repository_around(path) : NULL;

        if (!top || ef_set_has(&session->with_stand_ins, path) ||
            !(ef_git_may_track(&head->index, top, path) ||
              ef_git_may_have_staged(&head->index, top)) ||
            !(holds_stand_in(head, top, path, EF_GIT_INDEX) ||
              holds_stand_in(head, top, path, EF_GIT_HEAD)))
            continue;

        EF_FREE char *shown = ef_escape_text(path);

        ef_set_add(&session->with_stand_ins, path);
        ef_say("warning: git holds stand-ins for the secrets in %s, and a checkout or a reset "
               "outside the fence would write them over the real ones; `git rm --cached` on that "
               "file, and a commit, stop this",
               shown);
    }
    ef_git_head_close(head);
}
