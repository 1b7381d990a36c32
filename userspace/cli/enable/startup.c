#include "cli/enable/startup.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/file.h"
#include "cli/enable/shims.h"
#include "policy/resolve/lend_clients.h"

#define FILE_SIZE_MAX (16U << 20)

static bool is_installed(const char *shell)
{
    EF_AUTO(ef_strings_clear) struct ef_strings found = {0};

    ef_command_look_up(shell, EF_SUBJECT_CALLER, &found);
    return found.count > 0;
}

/* Adds a file of the folder that `variable` names, or else of `fallback` below the home. */
static void add_file(struct ef_strings *paths, const char *variable, const char *fallback,
                     const char *name, bool is_wanted)
{
    const char *folder = variable ? getenv(variable) : NULL;
    EF_FREE char *relative = ef_format("%s%s", fallback, name);
    EF_FREE char *path =
        folder && *folder == '/' ? ef_format("%s/%s", folder, name) : ef_path_at_home(relative);

    if (is_wanted || access(path, F_OK) == 0)
        ef_strings_add(paths, path);
}

/* A login file often changes PATH after it has read the shell's rc file, so both get the line. */
void ef_startup_list(struct ef_strings *paths)
{
    add_file(paths, NULL, "", ".bashrc", is_installed("bash"));
    add_file(paths, NULL, "", ".profile", true);
    add_file(paths, NULL, "", ".bash_profile", false);
    add_file(paths, NULL, "", ".bash_login", false);
    add_file(paths, "ZDOTDIR", "", ".zshrc", is_installed("zsh"));
    add_file(paths, "ZDOTDIR", "", ".zprofile", is_installed("zsh"));
    add_file(paths, "XDG_CONFIG_HOME", ".config/", "fish/config.fish", is_installed("fish"));
}

const char *ef_startup_line(const char *path)
{
    if (strcmp(basename(path), "config.fish") == 0)
        return "if test -r ~/" EF_SHIMS_HOME "/start.fish; source ~/" EF_SHIMS_HOME
               "/start.fish; end # envfence enable";
    return "if [ -r ~/" EF_SHIMS_HOME "/start.sh ]; then . ~/" EF_SHIMS_HOME
           "/start.sh; fi # envfence enable";
}

/* Returns where the line stands whole, and not commented out, or NULL. */
static char *find_line(char *text, size_t size, const char *line)
{
    size_t length = strlen(line);

    for (char *at = text; (at = memmem(at, size - (size_t)(at - text), line, length)); at++) {
        if ((at == text || at[-1] == '\n') && strchr("\r\n", at[length]))
            return at;
    }
    return NULL;
}

bool ef_startup_has_line(const char *path)
{
    EF_FREE char *text = NULL;
    size_t size = 0;

    return ef_file_read(AT_FDCWD, path, FILE_SIZE_MAX, &text, &size) == 0 &&
           find_line(text, size, ef_startup_line(path));
}

/* A file that ends without a line break does so afterwards too. */
int ef_startup_add_line(const char *path)
{
    EF_CLOSE int fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0644);
    char last = '\n';

    if (fd < 0)
        return -errno;
    if (lseek(fd, -1, SEEK_END) >= 0 && read(fd, &last, 1) < 0)
        return -errno;

    EF_FREE char *text = ef_format(last == '\n' ? "%s\n" : "\n%s", ef_startup_line(path));

    return ef_fd_write(fd, text, strlen(text));
}

int ef_startup_remove_line(const char *path)
{
    EF_FREE char *real = realpath(path, NULL);
    EF_FREE char *text = NULL;
    const char *line = ef_startup_line(path);
    struct stat file;
    size_t size = 0;
    int result = real && stat(real, &file) == 0
                     ? ef_file_read(AT_FDCWD, real, FILE_SIZE_MAX, &text, &size)
                     : -errno;

    if (result < 0 || !text)
        return result;
    for (char *start; (start = find_line(text, size, line));) {
        char *end = start + strlen(line);

        end += *end == '\r';
        if (*end == '\n')
            end++;
        else if (start > text)
            start--;
        memmove(start, end, size + 1 - (size_t)(end - text));
        size -= (size_t)(end - start);
    }
    return ef_file_replace(real, file.st_mode & 07777, text, size);
}
