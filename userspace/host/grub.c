#include "host/grub.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/file.h"
#include "host/kernel.h"

#define UPDATE_GRUB "/usr/sbin/update-grub"
#define FILE_LIMIT (16U << 20)

/* A file as it was before the change. `bytes` is NULL if there was none. */
struct saved_file {
    const char *path;
    char *bytes;
    size_t size;
    mode_t mode;
};

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

enum ef_grub_style ef_grub_style(void)
{
    if (exists(UPDATE_GRUB) && exists(EF_GRUB_MENU))
        return EF_GRUB_DEBIAN;
    if (exists("/usr/sbin/grubby") || exists("/usr/bin/grubby"))
        return EF_GRUB_GRUBBY;
    if (!exists("/etc/default/grub"))
        return EF_GRUB_NONE;
    if (exists("/boot/grub2/grub.cfg"))
        return EF_GRUB2_MKCONFIG;
    return exists(EF_GRUB_MENU) ? EF_GRUB_MKCONFIG : EF_GRUB_NONE;
}

char *ef_lsm_list_with_bpf(const char *active)
{
    /* Accept only plain names, because the list goes into a shell script that root runs. */
    if (!*active || active[strspn(active, "abcdefghijklmnopqrstuvwxyz0123456789_,")])
        return NULL;

    /*
     * Older kernels, such as 6.1, do not list `integrity` while it is active, and IMA cannot work
     * there without it. A kernel ignores the names that it does not know.
     */
    return ef_format("%s%s%s", active, ef_lsm_list_has(active, "integrity") ? "" : ",integrity",
                     ef_lsm_list_has(active, "bpf") ? "" : ",bpf");
}

/* The kernel takes the last lsm=, and leaves whatever follows -- to init. */
static char *last_lsm_argument(char *arguments)
{
    const char *found = NULL;

    for (const char *word; (word = strsep(&arguments, " \t\"'")) && strcmp(word, "--") != 0;) {
        if (strncmp(word, "lsm=", strlen("lsm=")) == 0)
            found = word + strlen("lsm=");
    }
    return found ? ef_strdup(found) : NULL;
}

char *ef_grub_menu_lsms(const char *menu)
{
    EF_FREE char *copy = ef_strdup(menu);
    char *rest = copy;

    for (char *line; (line = strsep(&rest, "\n"));) {
        line += strspn(line, " \t");

        const char *command = strsep(&line, " \t");

        if (strcmp(command, "linux") == 0 || strcmp(command, "linuxefi") == 0 ||
            strcmp(command, "linux16") == 0)
            return last_lsm_argument(line);
    }
    return NULL;
}

char *ef_grub_drop_in(const char *lsms, bool overrides)
{
    EF_FREE char *override =
        ef_format("# The kernel takes the last lsm=, and these arguments come last.\n"
                  "GRUB_CMDLINE_LINUX_DEFAULT=\"$GRUB_CMDLINE_LINUX_DEFAULT lsm=%s\"\n",
                  lsms);

    return ef_format("# Written by `envfence doctor --fix`, to switch the bpf LSM on.\n"
                     "# To undo that, remove this file and run update-grub.\n"
                     "GRUB_CMDLINE_LINUX=\"$GRUB_CMDLINE_LINUX lsm=%s\"\n%s",
                     lsms, overrides ? override : "");
}

int ef_grub_read_menu(char **menu, struct ef_error *error)
{
    int result = ef_file_read(AT_FDCWD, EF_GRUB_MENU, FILE_LIMIT, menu, NULL);

    return result < 0 ? ef_fail(error, result, "cannot read %s: %m", EF_GRUB_MENU) : 0;
}

static void forget(struct saved_file *file)
{
    ef_free_pointer(&file->bytes);
}

static int save(struct saved_file *file, struct ef_error *error)
{
    struct stat status;
    int result = stat(file->path, &status) < 0 ? -errno : 0;

    if (result == -ENOENT)
        return 0;
    if (result == 0) {
        file->mode = status.st_mode & ALLPERMS;
        result = ef_file_read(AT_FDCWD, file->path, FILE_LIMIT, &file->bytes, &file->size);
    }
    return result < 0 ? ef_fail(error, result, "cannot read %s: %m", file->path) : 0;
}

static bool restore(const struct saved_file *file)
{
    EF_FREE char *now = NULL;
    size_t size = 0;

    if (!file->bytes)
        return !exists(file->path) || unlink(file->path) == 0;
    if (ef_file_read(AT_FDCWD, file->path, FILE_LIMIT, &now, &size) == 0 && size == file->size &&
        memcmp(now, file->bytes, size) == 0)
        return true;
    return ef_file_replace(file->path, file->mode, file->bytes, file->size) == 0;
}

/* update-grub gets only PATH, since GRUB's scripts also take settings from the environment. */
static int run_update_grub(const sigset_t *mask, struct ef_error *error)
{
    char *const arguments[] = {UPDATE_GRUB, NULL};
    char *const environment[] = {"PATH=/usr/sbin:/usr/bin:/sbin:/bin", NULL};
    EF_AUTO(posix_spawnattr_destroy) posix_spawnattr_t attributes;
    int status = 0;
    pid_t child;

    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    /* With SIGCHLD ignored, as our caller may have left it, waitpid would get no exit status. */
    signal(SIGCHLD, SIG_DFL);

    int result = -posix_spawn(&child, UPDATE_GRUB, NULL, &attributes, arguments, environment);

    if (result < 0)
        return ef_fail(error, result, "cannot run update-grub: %m");
    if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0 || status != 0)
        return ef_fail(error, -EIO, "update-grub failed");
    return 0;
}

static int check_menu(const char *lsms, struct ef_error *error)
{
    EF_FREE char *menu = NULL;
    int result = ef_grub_read_menu(&menu, error);

    if (result < 0)
        return result;

    EF_FREE char *found = ef_grub_menu_lsms(menu);

    if (!found || strcmp(found, lsms) != 0)
        return ef_fail(error, -EIO,
                       "update-grub did not give the first entry that argument: a later file in "
                       "%s or a script in /etc/grub.d overrides it",
                       EF_GRUB_DROP_IN_FOLDER);
    return 0;
}

static int change(const char *drop_in, const char *lsms, const sigset_t *mask,
                  struct ef_error *error)
{
    int result = ef_folder_make(EF_GRUB_DROP_IN_FOLDER, 0755);

    if (result == 0)
        result = ef_file_replace(EF_GRUB_DROP_IN, 0644, drop_in, strlen(drop_in));
    if (result < 0)
        return ef_fail(error, result, "cannot write %s: %m", EF_GRUB_DROP_IN);
    result = run_update_grub(mask, error);
    return result < 0 ? result : check_menu(lsms, error);
}

int ef_grub_install(const char *drop_in, const char *lsms, struct ef_error *error)
{
    EF_AUTO(forget) struct saved_file old_drop_in = {.path = EF_GRUB_DROP_IN};
    EF_AUTO(forget) struct saved_file old_menu = {.path = EF_GRUB_MENU};
    /* update-grub leaves its draft behind when it fails. */
    EF_AUTO(forget) struct saved_file old_draft = {.path = EF_GRUB_MENU ".new"};
    bool had_folder = exists(EF_GRUB_DROP_IN_FOLDER);
    struct ef_error cause;
    sigset_t all, before;

    if (save(&old_drop_in, error) < 0 || save(&old_menu, error) < 0 || save(&old_draft, error) < 0)
        return -EIO;

    /* Ctrl-C ends update-grub, but not this process before it has put the files back. */
    sigfillset(&all);
    sigdelset(&all, SIGTSTP);
    sigprocmask(SIG_BLOCK, &all, &before);

    int result = change(drop_in, lsms, &before, &cause);

    if (result < 0) {
        bool restored = restore(&old_drop_in);

        restored &= restore(&old_menu);
        restored &= restore(&old_draft);
        if (!had_folder)
            rmdir(EF_GRUB_DROP_IN_FOLDER);
        ef_error_set(error, "%s; %s", cause.text,
                     restored ? "nothing was changed"
                              : "the old files could not be put back, so remove " EF_GRUB_DROP_IN
                                " and run update-grub before you reboot");
    }

    /* Flush the menu to disk: if a crash left it half written, the host would not boot. */
    EF_CLOSE int menu = open(EF_GRUB_MENU, O_RDONLY | O_CLOEXEC);

    syncfs(menu);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return result;
}
