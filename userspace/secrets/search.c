#include "secrets/search.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/path.h"
#include "secrets/git_index.h"

static void drop_bytes(struct ef_found_file *file)
{
    if (file->bytes && file->secrets.count > 0)
        explicit_bzero(file->bytes, file->size);
    free(EF_TAKE(file->bytes));
}

void ef_found_file_clear(struct ef_found_file *file)
{
    drop_bytes(file);
    ef_secrets_clear(&file->secrets);
}

void ef_secret_search_clear(struct ef_secret_search *search)
{
    for (size_t i = 0; i < search->file_count; i++)
        ef_found_file_clear(&search->files[i]);
    free(search->files);
    for (size_t i = 0; i < search->variable_count; i++) {
        free(search->variables[i].name);
        ef_secrets_clear(&search->variables[i].secrets);
    }
    free(search->variables);
    ef_finder_clear(&search->finder);
    ef_places_clear(&search->places);
    ef_gaps_clear(&search->gaps);
    ef_git_head_close(&search->head);
    ef_set_clear(&search->examples);
    ef_set_clear(&search->opened);
}

bool ef_found_file_needs_mask(const struct ef_found_file *file)
{
    for (size_t i = 0; i < file->secrets.count; i++) {
        if (!file->secrets.items[i].is_committed)
            return true;
    }
    return false;
}

static size_t size_max(const struct ef_secret_search *search, enum ef_file_kind kind)
{
    if (kind == EF_FILE_LOG && !search->scope.is_quick)
        return EF_LOG_SIZE_MAX;
    return kind <= EF_FILE_LOG ? EF_SOURCE_SIZE_MAX : EF_SETTINGS_SIZE_MAX;
}

/* The file may have become a FIFO since it was listed, so the open does not wait. */
int ef_place_open(const struct ef_place *place)
{
    int fd = open(place->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY);

    return fd < 0 ? -errno : fd;
}

/* Only the stated size is read: that of /proc/kmsg and its like, which would wait, is 0. */
static int read_place(int fd, size_t limit, char **bytes, size_t *size)
{
    char magic[4] = "";
    struct stat file;

    if (fd < 0 || fstat(fd, &file) < 0)
        return fd < 0 ? fd : -errno;
    if (!S_ISREG(file.st_mode))
        return -EINVAL;
    if ((file.st_mode & 0111) && pread(fd, magic, sizeof(magic), 0) > 0 &&
        memcmp(magic, "\177ELF", 4) == 0)
        return -ENOEXEC;
    if ((uint64_t)file.st_size > limit)
        return -EFBIG;
    *bytes = ef_resize(NULL, (size_t)file.st_size + 1, 1);
    for (*size = 0; *size < (size_t)file.st_size;) {
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, *bytes + *size, (size_t)file.st_size - *size));

        if (got < 0)
            return -errno;
        if (got == 0)
            break;
        *size += (size_t)got;
    }
    (*bytes)[*size] = '\0';
    return 0;
}

static const char *name_of(const struct ef_place *place)
{
    return place->seen_as ? place->seen_as : place->path;
}

static bool is_in_project(const struct ef_secret_search *search, const struct ef_place *place)
{
    return search->places.project && ef_path_is_within(place->path, search->places.project);
}

/* A home that is a repository of dotfiles is no project. */
static bool may_be_committed(const struct ef_secret_search *search, const struct ef_place *place)
{
    const char *home = search->places.home;
    EF_FREE char *top = NULL;

    if (is_in_project(search, place))
        return true;
    if (place->area == EF_AREA_OTHER_PROJECT || place->area == EF_AREA_PROJECT)
        top = ef_repository_around(place->path);
    return top && !(home && ef_path_is_within(home, top));
}

/* Adds the secrets that HEAD's version of a file has. A submodule has a HEAD of its own. */
static void add_committed(struct ef_secret_search *search, const struct ef_place *place,
                          enum ef_file_kind kind, struct ef_set *values)
{
    EF_FREE char *top = ef_repository_around(place->path);
    EF_FREE char *bytes = NULL;
    size_t size = 0;

    if (!top ||
        (search->scope.is_quick && !ef_git_may_track(&search->head.index, top, place->path)))
        return;

    int result = ef_git_read(&search->head, EF_GIT_HEAD, top, place->path, &bytes, &size);

    if (result < 0) {
        if (result != -ENOENT)
            ef_set_add(&search->gaps.paths[EF_GAP_GIT], top);
        return;
    }

    EF_AUTO(ef_secrets_clear)
    struct ef_secrets secrets = ef_find_in_file(&search->finder, name_of(place), kind, bytes, size);

    for (size_t i = 0; i < secrets.count; i++)
        ef_set_add(values, secrets.items[i].value);
}

static void read_examples(struct ef_secret_search *search)
{
    for (size_t i = 0; !search->has_examples && i < search->places.count; i++) {
        const struct ef_place *place = &search->places.items[i];
        EF_AUTO(ef_found_file_clear) struct ef_found_file file = {0};

        if (place->kind != EF_FILE_EXAMPLE || !is_in_project(search, place))
            continue;

        EF_CLOSE int fd = ef_place_open(place);

        if (read_place(fd, EF_SOURCE_SIZE_MAX, &file.bytes, &file.size) < 0)
            continue;
        /* Most examples hold only dummies, and then libgit2 need not be loaded. */
        file.secrets =
            ef_find_in_file(&search->finder, place->path, EF_FILE_ENV, file.bytes, file.size);
        if (file.secrets.count > 0)
            add_committed(search, place, EF_FILE_ENV, &search->examples);
    }
    search->has_examples = true;
}

/* A provider's token is real even in an example. */
static void apply_git(struct ef_secret_search *search, const struct ef_place *place,
                      struct ef_secrets *secrets)
{
    EF_AUTO(ef_set_clear) struct ef_set committed = {0};
    size_t kept = 0;

    read_examples(search);
    add_committed(search, place, place->kind, &committed);
    for (size_t i = 0; i < secrets->count; i++) {
        struct ef_secret *secret = &secrets->items[i];

        secret->is_committed = ef_set_has(&committed, secret->value);
        if (secret->reason > EF_SECRET_SHAPE && secret->reason != EF_SECRET_COPY &&
            ef_set_has(&search->examples, secret->value))
            ef_secret_clear(secret);
        else
            secrets->items[kept++] = *secret;
    }
    secrets->count = kept;
}

static void drop_opened(const struct ef_secret_search *search, struct ef_secrets *secrets)
{
    size_t kept = 0;

    for (size_t i = 0; i < secrets->count; i++) {
        if (secrets->items[i].value && ef_set_has(&search->opened, secrets->items[i].value))
            ef_secret_clear(&secrets->items[i]);
        else
            secrets->items[kept++] = secrets->items[i];
    }
    secrets->count = kept;
}

static int search_as(struct ef_secret_search *search, const struct ef_place *place, int fd,
                     enum ef_file_kind kind, struct ef_found_file *file)
{
    *file = (struct ef_found_file){.place = place};

    int result = read_place(fd, size_max(search, place->kind), &file->bytes, &file->size);

    if (result < 0)
        return result;
    file->secrets = ef_find_in_file(&search->finder, name_of(place), kind, file->bytes, file->size);
    drop_opened(search, &file->secrets);
    if (file->secrets.count > 0 && may_be_committed(search, place))
        apply_git(search, place, &file->secrets);
    if (file->secrets.is_whole)
        drop_bytes(file);
    return 0;
}

int ef_secret_search_file(struct ef_secret_search *search, const struct ef_place *place, int fd,
                          struct ef_found_file *file)
{
    return search_as(search, place, fd, place->kind, file);
}

static void search_environment(struct ef_secret_search *search, char *const *environment,
                               bool only_learns)
{
    for (; *environment; environment++) {
        const char *sign = strchr(*environment, '=');

        if (!sign || sign == *environment)
            continue;

        EF_FREE char *name = ef_copy(*environment, (size_t)(sign - *environment));
        struct ef_secrets secrets = ef_find_in_variable(&search->finder, name, sign + 1);

        ef_finder_learn(&search->finder, &secrets);
        if (only_learns || secrets.count == 0)
            ef_secrets_clear(&secrets);
        else
            *EF_APPEND(search->variables, search->variable_count) =
                (struct ef_found_variable){EF_TAKE(name), sign + 1, secrets};
    }
}

/* Returns whether the file has to be searched for more than shapes and copies. */
static bool learn_from(struct ef_secret_search *search, const struct ef_place *place)
{
    EF_AUTO(ef_found_file_clear) struct ef_found_file file = {0};
    bool was_full = search->finder.known.is_full;

    if (place->kind <= EF_FILE_LOG)
        return true;

    EF_CLOSE int fd = ef_place_open(place);

    if (search_as(search, place, fd, place->kind, &file) < 0)
        return true;
    ef_finder_learn(&search->finder, &file.secrets);
    if (!was_full && search->finder.known.is_full)
        ef_set_add(&search->gaps.paths[EF_GAP_COPIES], place->path);
    return file.secrets.count > 0;
}

static void record(struct ef_secret_search *search, const struct ef_place *place,
                   enum ef_file_kind kind)
{
    struct ef_found_file file;
    EF_CLOSE int fd = ef_place_open(place);
    int result = search_as(search, place, fd, kind, &file);

    search->files_read += result == 0;
    if (result == -ENOEXEC)
        search->gaps.unread_files++;
    else if (result < 0 && result != -ENOENT)
        ef_set_add(&search->gaps.paths[result == -EFBIG ? EF_GAP_TOO_LARGE : EF_GAP_UNREADABLE],
                   place->path);
    if (file.secrets.count > 0)
        *EF_APPEND(search->files, search->file_count) = file;
    else
        ef_found_file_clear(&file);
}

void ef_secret_search_variables(struct ef_secret_search *search, char *const *environment)
{
    search_environment(search, environment, true);
    search_environment(search, environment, false);
}

/*
 * In source that git holds as it is, any secret is committed. A tool could forge the index, so a
 * file in which an earlier run has found one is read all the same.
 */
static bool is_left_out(const struct ef_secret_search *search, const struct ef_interner *stored,
                        const struct ef_place *place)
{
    const struct ef_scope *scope = &search->scope;

    if (place->kind == EF_FILE_SOURCE && place->area == EF_AREA_PROJECT)
        return is_in_project(search, place) &&
               ef_git_index_has(stored, search->places.project, place->path) &&
               !(scope->more && ef_strings_have(scope->more, place->path));
    return scope->skips_guarded && place->area == EF_AREA_STORE;
}

/*
 * A copy may stand in a file that comes before the one that shows it to be secret, so it takes two
 * rounds.
 */
void ef_secret_search_run(struct ef_secret_search *search, char *const *environment)
{
    EF_AUTO(ef_interner_clear) struct ef_interner stored = {0};
    const struct ef_places *places = &search->places;

    ef_places_list(&search->finder.definition, &search->scope, &search->places, &search->gaps);
    if (search->scope.is_quick && places->project)
        ef_git_index_read(&search->head.index, places->project, &stored);

    /* The kind that each is read as in the second round, or EF_FILE_UNKNOWN if it is left out. */
    EF_FREE enum ef_file_kind *kinds = ef_alloc(places->count, sizeof(*kinds));

    search_environment(search, environment, true);
    for (size_t i = 0; i < places->count; i++) {
        const struct ef_place *place = &places->items[i];

        if (!is_left_out(search, &stored, place))
            kinds[i] = learn_from(search, place) ? place->kind : EF_FILE_SOURCE;
    }
    for (size_t i = 0; i < places->count; i++) {
        if (kinds[i] != EF_FILE_UNKNOWN)
            record(search, &places->items[i], kinds[i]);
    }
    search_environment(search, environment, false);
    ef_git_head_close(&search->head);
}
