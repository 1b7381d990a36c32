#include "cli/enable/startup.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/enable/new_shell.h"
#include "cli/enable/startup_line.h"

#define FILE_SIZE_MAX (16U << 20)

void ef_startup_file_clear(struct ef_startup_file *file)
{
    ef_free_pointer(&file->path);
    ef_free_pointer(&file->text);
}

void ef_startup_clear(struct ef_startup *startup)
{
    for (size_t i = 0; i < startup->count; i++)
        ef_startup_file_clear(&startup->files[i]);
    ef_free_pointer(&startup->files);
}

/* Root could write a file of any mode, but the mode still says that something else manages it. */
static bool is_writable(const char *path, const struct stat *file)
{
    return (file->st_mode & 0222) && access(path, W_OK) == 0;
}

static const char *find_obstacle_above(const char *path)
{
    EF_FREE char *folder = ef_strdup(path);
    struct stat file;

    for (char *slash; (slash = strrchr(folder, '/')) && slash > folder;) {
        *slash = '\0';
        if (stat(folder, &file) == 0)
            return is_writable(folder, &file) ? NULL : "would be in a read-only folder";
        if (lstat(folder, &file) == 0)
            return "would be below a link that leads nowhere";
    }
    return NULL;
}

static const char *read_text(struct ef_startup_file *startup)
{
    struct stat file;
    size_t size = 0;

    startup->exists = lstat(startup->path, &file) == 0;
    if (!startup->exists)
        return find_obstacle_above(startup->path);
    /* Its target may come back with a checkout or a mount, which a file of ours would hinder. */
    if (stat(startup->path, &file) < 0)
        return "is a link that leads nowhere";
    if (!S_ISREG(file.st_mode))
        return "is no regular file";
    if (ef_file_read(AT_FDCWD, startup->path, FILE_SIZE_MAX, &startup->text, &size) < 0)
        return "cannot be read";
    if (strlen(startup->text) != size)
        return "is not plain text";
    return is_writable(startup->path, &file) ? NULL : "is read-only";
}

struct ef_startup_file ef_startup_file_read(const char *path)
{
    struct ef_startup_file file = {.path = ef_strdup(path)};

    file.obstacle = read_text(&file);
    file.text = file.text ? file.text : ef_strdup("");
    return file;
}

static char *folder_or_home(const char *folder, const char *below_home)
{
    return folder && *folder == '/' ? ef_format("%s/", folder) : ef_path_at_home(below_home);
}

static bool has_file(const char *folder, const char *name)
{
    EF_FREE char *path = ef_format("%s%s", folder, name);

    return access(path, F_OK) == 0;
}

/* ~/.zshenv may set ZDOTDIR, and no other shell then knows of it. */
static char *find_zsh_folder(const char *home)
{
    EF_FREE char *told = has_file(home, ".zshenv") ? ef_new_shell_ask_zdotdir() : NULL;

    return folder_or_home(told ? told : getenv("ZDOTDIR"), "");
}

static void add_file(struct ef_startup *startup, const char *shell, const char *folder,
                     const char *name, bool may_be_made)
{
    EF_FREE char *path = ef_format("%s%s", folder, name);
    EF_FREE char *program = may_be_made ? ef_new_shell_find(shell) : NULL;

    if (!program && !has_file(folder, name))
        return;

    struct ef_startup_file *file = EF_APPEND(startup->files, startup->count);

    *file = ef_startup_file_read(path);
    file->shell = shell;
}

/* A login file often changes PATH after it has read the shell's rc file, so both get the line. */
struct ef_startup ef_startup_read(void)
{
    struct ef_startup startup = {0};
    EF_FREE char *home = ef_path_at_home("");
    EF_FREE char *zsh = find_zsh_folder(home);
    EF_FREE char *config = folder_or_home(getenv("XDG_CONFIG_HOME"), ".config/");

    add_file(&startup, "bash", home, ".bashrc", true);
    add_file(&startup, "sh", home, ".profile", true);
    add_file(&startup, "bash", home, ".bash_profile", false);
    add_file(&startup, "bash", home, ".bash_login", false);
    add_file(&startup, "zsh", zsh, ".zshrc", true);
    add_file(&startup, "zsh", zsh, ".zprofile", true);
    add_file(&startup, "fish", config, "fish/config.fish", true);
    return startup;
}

static bool has_other_settings(const char *shell)
{
    EF_FREE char *home = ef_path_at_home("");
    EF_FREE char *config = folder_or_home(getenv("XDG_CONFIG_HOME"), ".config/");

    if (strcmp(shell, "zsh") == 0)
        return has_file(home, ".zshenv") || has_file(home, ".zlogin");
    return has_file(config, "fish/conf.d") || has_file(config, "fish/functions");
}

bool ef_startup_is_in_use(const struct ef_startup *startup, const char *shell)
{
    const char *login = getenv("SHELL");

    /* These two write nothing when they start. */
    if (strcmp(shell, "sh") == 0 || strcmp(shell, "bash") == 0)
        return true;
    for (size_t i = 0; i < startup->count; i++) {
        const struct ef_startup_file *file = &startup->files[i];
        EF_FREE char *users = ef_startup_line_remove(file->path, file->text);

        if (strcmp(file->shell, shell) == 0 && (*users || (file->exists && file->obstacle)))
            return true;
    }
    return (login && strcmp(basename(login), shell) == 0) || has_other_settings(shell);
}
