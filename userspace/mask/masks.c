#include "mask/masks.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "advice/access.h"
#include "base/descriptor.h"
#include "control/client.h"
#include "host/query.h"
#include "mask/state.h"
#include "policy/compile/compile.h"
#include "routes/credentials.h"
#include "routes/table.h"
#include "secrets/copy.h"

static void free_slot(struct ef_masked_file *file)
{
    free(file->place.path);
    free(file->place.seen_as);
    json_decref(file->credentials);
    *file = (struct ef_masked_file){0};
}

void ef_masks_clear(struct ef_masks *masks)
{
    ef_survey_clear(&masks->survey);
    ef_mounter_close(&masks->mounter);
    for (size_t i = 0; i < masks->count; i++)
        free_slot(&masks->files[i]);
    free(masks->files);
    ef_set_clear(&masks->hidden);
    explicit_bzero(&masks->key, sizeof(masks->key));
}

const struct ef_stand_in_key *ef_masks_key(struct ef_masks *masks)
{
    if (!masks->has_key && masks->survey.is_fenced)
        ef_state_make_key(&masks->key);
    else if (!masks->has_key)
        ef_state_read_key(&masks->key);
    masks->has_key = true;
    return &masks->key;
}

char *ef_masks_copy(struct ef_masks *masks, const char *bytes, size_t size,
                    const struct ef_secrets *secrets, size_t *copy_size)
{
    return ef_copy_with_stand_ins(secrets->count > 0 ? ef_masks_key(masks) : NULL, bytes, size,
                                  secrets, copy_size);
}

static struct ef_masked_file *find_file(const struct ef_masks *masks, const char *path)
{
    for (struct ef_masked_file *file = masks->files; file < masks->files + masks->count; file++) {
        if (path && file->place.path ? strcmp(file->place.path, path) == 0
                                     : path == file->place.path)
            return file;
    }
    return NULL;
}

bool ef_masks_cover(const struct ef_masks *masks, const char *path)
{
    const struct ef_masked_file *file = find_file(masks, path);

    return file && file->is_covered;
}

/* A file keeps the strictest kind that it was ever listed with. */
static struct ef_masked_file *take_slot(struct ef_masks *masks, const struct ef_place *place)
{
    struct ef_masked_file *file = find_file(masks, place->path);

    if (!file) {
        file = find_file(masks, NULL);
        file = file ? file : EF_APPEND(masks->files, masks->count);
        file->place = (struct ef_place){.path = ef_strdup(place->path), .area = place->area};
    }
    if (place->kind > file->place.kind) {
        free(file->place.seen_as);
        file->place.seen_as = place->seen_as ? ef_strdup(place->seen_as) : NULL;
        file->place.kind = place->kind;
    }
    return file;
}

/* While one copy makes way for the next the file is closed, so an equal one is not mounted again.
 */
static void cover(struct ef_masks *masks, struct ef_masked_file *file, int fd, const char *copy,
                  size_t size)
{
    unsigned long checksum = crc32_z(0, (const Bytef *)copy, size);
    struct stat real = {0};

    fstat(fd, &real);
    if (file->is_covered && file->checksum == checksum && file->inode == real.st_ino &&
        memcmp(&file->changed, &real.st_ctim, sizeof(file->changed)) == 0)
        return;

    int result = ef_mounter_cover(&masks->mounter, file->place.path,
                                  (uint64_t)(file - masks->files), copy, size);

    file->is_covered = result == 0;
    file->checksum = checksum;
    file->inode = real.st_ino;
    file->changed = real.st_ctim;
    if (result == 0)
        return;
    ef_set_add(&masks->hidden, file->place.path);
    if (masks->mounter.socket >= 0)
        ef_error_set(&masks->trouble, "%s",
                     result == -EACCES ? "only a file of your own gets a copy" : strerror(-result));
}

/* A copy follows its file when that is renamed, so one may lie where none was put. */
static void uncover(struct ef_masks *masks, struct ef_masked_file *file)
{
    if (masks->has_started)
        ef_mounter_uncover(&masks->mounter, file->place.path);
    file->is_covered = false;
}

static void replace_credentials(struct ef_masks *masks, struct ef_masked_file *file,
                                json_t *credentials)
{
    ef_credentials_renew(file->credentials, credentials);
    masks->has_new_credentials |=
        (credentials || file->credentials) && !json_equal(credentials, file->credentials);
    json_decref(file->credentials);
    file->credentials = credentials;
}

/* Returns false if the file needs no copy. */
static bool give_copy(struct ef_masks *masks, struct ef_masked_file *file, int fd,
                      const struct ef_found_file *found, bool has_secrets)
{
    bool may_use_keyring = ef_place_is_gh_hosts(&file->place) && masks->mounter.socket >= 0 &&
                           ef_policy_sends(&masks->image->policy, "@github");

    if (!has_secrets && !may_use_keyring)
        return false;

    size_t size = 0;
    EF_FREE char *copy = ef_masks_copy(masks, found->bytes, found->size, &found->secrets, &size);
    json_auto_t *credentials =
        ef_credentials_of_file(ef_masks_key(masks), found, masks->survey.search.places.project);
    EF_FREE char *with_keyring =
        may_use_keyring ? ef_credentials_of_keyring(&masks->key, copy, credentials) : NULL;

    if (!has_secrets && !with_keyring)
        return false;
    replace_credentials(masks, file, json_incref(credentials));
    cover(masks, file, fd, with_keyring ? with_keyring : copy,
          with_keyring ? strlen(with_keyring) : size);
    return true;
}

static void examine_masked(struct ef_masks *masks, struct ef_masked_file *file, int fd,
                           const struct ef_path_verdict *verdict)
{
    EF_AUTO(ef_found_file_clear) struct ef_found_file found = {0};
    uint32_t slot = (uint32_t)(file - masks->files);
    enum ef_mask_answer answer = ef_query_mask(masks->fence, EF_MASK_BEGIN, slot, fd);

    file->is_busy = answer == EF_MASK_IS_BUSY;
    if (answer == EF_MASK_IS_OPEN)
        return;

    enum ef_outcome outcome = ef_survey_read(&masks->survey, &file->place, fd, verdict, &found);

    if (file->place.kind > EF_FILE_LOG && masks->has_started)
        ef_finder_learn(&masks->survey.search.finder, &found.secrets);
    if (outcome != EF_OUTCOME_CLOSED && found.bytes &&
        give_copy(masks, file, fd, &found, outcome == EF_OUTCOME_COPY))
        return;
    if (outcome == EF_OUTCOME_OPEN && answer == EF_MASK_DONE)
        ef_query_mask(masks->fence, EF_MASK_CONFIRM, slot, -1);
    /* An editor may have emptied the file a moment ago. Until it is done, the last copy is best. */
    if (file->is_busy)
        return;
    uncover(masks, file);
    replace_credentials(masks, file, NULL);
}

/* What a tool has written holds no secret of the user's, however much it looks like one. */
static bool has_new_secret(struct ef_masks *masks, const struct ef_place *place, int fd)
{
    EF_AUTO(ef_found_file_clear) struct ef_found_file found = {0};

    return ef_query_mask(masks->fence, EF_MASK_ASK_WRITER, 0, fd) == EF_MASK_DONE &&
           ef_secret_search_file(&masks->survey.search, place, fd, &found) == 0 &&
           ef_found_file_needs_mask(&found) &&
           ef_query_mask(masks->fence, EF_MASK_ASK_WRITER, 0, fd) == EF_MASK_DONE;
}

static void examine(struct ef_masks *masks, const struct ef_place *place)
{
    struct ef_path_verdict verdict = ef_access_judge_file(masks->image->tables, place->path);
    bool has_no_rule = verdict.access != EF_PATH_GUARDED && verdict.access != EF_PATH_SHOWN;

    if (!verdict.mask && !(has_no_rule && masks->has_started))
        return;

    EF_CLOSE int fd = ef_place_open(place);

    if (fd < 0 || (has_no_rule && !has_new_secret(masks, place, fd)))
        return;
    if (has_no_rule) {
        ef_survey_add_file(&masks->survey, &masks->image->policy, place->path);
        masks->has_new_rules = true;
        verdict.mask = EF_MASKED;
        lseek(fd, 0, SEEK_SET);
    }
    examine_masked(masks, take_slot(masks, place), fd, &verdict);
}

void ef_masks_examine(struct ef_masks *masks, const struct ef_places *places)
{
    for (size_t i = 0; i < places->count; i++)
        examine(masks, &places->items[i]);
    ef_git_head_close(&masks->survey.search.head);
}

/* The rules that were resolved at the start stay as they are: a tool may since have made links. */
int ef_masks_send_rules(struct ef_masks *masks, struct ef_error *error)
{
    EF_AUTO(ef_mounts_clear) struct ef_mounts mounts = {0};
    struct ef_tables *tables = NULL;
    size_t culprit = 0;

    masks->image->policy.mode = masks->mode;
    /* Tables that are too large would be so the next time too. */
    masks->has_new_rules = false;
    if (ef_mounts_read(&mounts) < 0 ||
        ef_policy_compile(&masks->image->policy, &mounts, &tables, &culprit) < 0)
        return ef_fail(error, -E2BIG, "its policy would be too large");
    free(masks->image->tables);
    masks->image->tables = tables;

    int result =
        ef_daemon_ask(EF_VERB_UPDATE, json_pack("{s:I}", "fence", (json_int_t)masks->fence),
                      masks->image, NULL, error);

    masks->has_new_rules = result < 0;
    return result;
}

/* Its credentials stay, for the programs that have read the stand-ins. */
void ef_masks_release(struct ef_masks *masks)
{
    for (struct ef_masked_file *file = masks->files; file < masks->files + masks->count; file++) {
        if (file->is_covered && !ef_access_judge_file(masks->image->tables, file->place.path).mask)
            uncover(masks, file);
    }
}

bool ef_masks_settle(struct ef_masks *masks)
{
    bool is_busy = false;

    if (masks->has_new_rules)
        ef_masks_send_rules(masks, &(struct ef_error){0});
    for (size_t i = 0; i < masks->count; i++) {
        struct ef_masked_file *file = &masks->files[i];
        struct stat real;

        if (file->place.path && (lstat(file->place.path, &real) < 0 || !S_ISREG(real.st_mode))) {
            replace_credentials(masks, file, NULL);
            free_slot(file);
        }
        if (file->is_busy) {
            file->is_busy = false;
            examine(masks, &file->place);
        }
        is_busy |= masks->files[i].is_busy;
    }
    ef_git_head_close(&masks->survey.search.head);
    return !is_busy && !masks->has_new_rules;
}
