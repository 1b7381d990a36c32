#include "loader/pinned_programs.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/file.h"
#include "base/strings.h"
#include "loader/pins.h"

#define SET_PREFIX "programs-"
#define FILES_PREFIX "files-"
#define WRITING_SUFFIX "-strip"
#define CONTROL "control"
#define FINISH_EXEC "finish_exec"

static const char *prefix_of(bool for_files)
{
    return for_files ? FILES_PREFIX : SET_PREFIX;
}

static bool is_set(const char *name, bool for_files)
{
    return strncmp(name, prefix_of(for_files), strlen(prefix_of(for_files))) == 0;
}

static char *set_name(const struct ef_programs *programs)
{
    EF_FREE char *build = ef_programs_build();

    return ef_format("%s%s-%s%s", prefix_of(programs->for_files), build,
                     ef_backend_name(programs->backend), programs->can_write ? WRITING_SUFFIX : "");
}

/* Opens what there is of a set. */
static int open_set(const char *set, struct ef_programs *programs)
{
    EF_FREE char *folder = ef_format(EF_PIN_FOLDER "/%s", set);
    EF_AUTO(ef_strings_clear) struct ef_strings names = {0};
    int result = ef_folder_list(AT_FDCWD, folder, &names);

    for (size_t i = 0; result == 0 && i < names.count; i++) {
        EF_FREE char *name = ef_format("%s/%s", set, names.items[i]);
        int fd = ef_pin_open(name);

        if (fd < 0)
            result = fd;
        else if (strcmp(names.items[i], CONTROL) == 0)
            programs->control = fd;
        else if (strcmp(names.items[i], FINISH_EXEC) == 0)
            programs->finish_exec = fd;
        else
            *EF_APPEND(programs->links, programs->link_count) = fd;
    }
    return result == 0 && programs->control < 0 ? -ENOENT : result;
}

int ef_programs_adopt(struct ef_programs *programs)
{
    EF_FREE char *set = set_name(programs);
    int result = open_set(set, programs);

    if (result < 0)
        ef_programs_close(programs);
    return result;
}

static bool is_any_pinned(bool for_files, const char *suffix)
{
    EF_AUTO(ef_strings_clear) struct ef_strings names = {0};

    ef_folder_list(AT_FDCWD, EF_PIN_FOLDER, &names);
    for (size_t i = 0; i < names.count; i++) {
        if (is_set(names.items[i], for_files) && strstr(names.items[i], suffix))
            return true;
    }
    return false;
}

bool ef_programs_pinned_can_write(void)
{
    return is_any_pinned(false, WRITING_SUFFIX);
}

bool ef_programs_pinned_for_files(void)
{
    return is_any_pinned(true, "");
}

static void unpin_set(const char *set)
{
    EF_FREE char *path = ef_format(EF_PIN_FOLDER "/%s", set);
    EF_CLOSE int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    EF_AUTO(ef_strings_clear) struct ef_strings names = {0};

    unlinkat(folder, CONTROL, 0);
    ef_folder_list(folder, ".", &names);
    for (size_t i = 0; i < names.count; i++)
        unlinkat(folder, names.items[i], 0);
    rmdir(path);
}

static int pin_in(const char *set, int fd, const char *name)
{
    EF_FREE char *path = ef_format("%s/%s", set, name);

    return ef_pin_add(fd, path);
}

int ef_programs_pin(const struct ef_programs *programs, struct ef_error *error)
{
    EF_FREE char *set = set_name(programs);
    EF_FREE char *folder = ef_format(EF_PIN_FOLDER "/%s", set);

    /* Remove what a killed daemon left of this set. The set before it is still pinned then. */
    unpin_set(set);

    int result = ef_folder_make(folder, 0700);

    for (size_t i = 0; result == 0 && i < programs->link_count; i++) {
        EF_FREE char *name = ef_format("link-%zu", i);

        result = pin_in(set, programs->links[i], name);
    }
    if (result == 0 && !programs->for_files)
        result = pin_in(set, programs->finish_exec, FINISH_EXEC);
    if (result == 0)
        result = pin_in(set, programs->control, CONTROL);
    if (result == 0)
        return 0;
    unpin_set(set);
    return ef_fail(error, result, "cannot pin the guard in %s: %m", folder);
}

uint64_t ef_programs_unpin_others(bool for_files, const struct ef_programs *keep)
{
    EF_FREE char *kept = keep ? set_name(keep) : ef_strdup("");
    EF_AUTO(ef_strings_clear) struct ef_strings names = {0};
    uint64_t skipped = 0;

    ef_folder_list(AT_FDCWD, EF_PIN_FOLDER, &names);
    for (size_t i = 0; i < names.count; i++) {
        EF_AUTO(ef_programs_close) struct ef_programs other = EF_NO_PROGRAMS;

        if (!is_set(names.items[i], for_files) || strcmp(names.items[i], kept) == 0)
            continue;
        /*
         * Open the links to close them: that detaches at once, while unpinning alone takes a while.
         */
        open_set(names.items[i], &other);

        struct ef_skips skips = ef_programs_skips(&other);

        skipped += skips.probes + skips.others;
        unpin_set(names.items[i]);
    }
    return skipped;
}
