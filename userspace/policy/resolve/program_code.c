#include "policy/resolve/program_code.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "automaton/pattern.h"
#include "base/descriptor.h"
#include "policy/path_pattern.h"
#include "policy/resolve/programs.h"
#include "policy/resolve/shell_script.h"
#include "policy/resolve/shell_word.h"

#define MODULES "/node_modules/"

static void add(struct ef_dependencies *dependencies, enum ef_content content, const char *path,
                const char *rest)
{
    EF_FREE char *pattern = ef_path_join(path, rest);

    ef_set_add(&dependencies->found[content], pattern);
}

/* Returns the folder that lies this many levels above. */
static char *above(const char *path, int levels)
{
    char *folder = ef_strdup(path);

    for (char *slash; levels-- > 0 && (slash = strrchr(folder, '/'));)
        *slash = '\0';
    return folder;
}

/* Adds the name in each folder on PATH, up to the first that has such a program. */
static void add_command(struct ef_dependencies *dependencies, const char *name)
{
    EF_AUTO(ef_set_clear) struct ef_set folders = {0};
    EF_FREE char *quoted = ef_path_quote(name);

    ef_variables_get_paths(NULL, "PATH", &folders);
    for (size_t i = 0; i < folders.list.count; i++) {
        EF_AUTO(ef_strings_clear) struct ef_strings found = {0};
        EF_FREE char *pattern = ef_format("%s/%s", folders.list.items[i], quoted);

        ef_set_add(&dependencies->found[EF_CONTENT_PROGRAM], pattern);
        ef_path_glob(pattern, &found);
        if (found.count > 0 && access(found.items[0], X_OK) == 0)
            return;
    }
}

/* Node looks for a package in the node_modules of each folder above the one that asks for it. */
static void add_node_dependency(struct ef_dependencies *dependencies, const char *package,
                                const char *name)
{
    EF_FREE char *folder = ef_strdup(package);

    for (; *folder; *strrchr(folder, '/') = '\0') {
        EF_FREE char *path = ef_format("%s" MODULES "%s", folder, name);
        bool is_inside = strcmp(folder, package) == 0;
        bool exists = access(path, F_OK) == 0;

        /* One that is missing, as an optional one often is, could be put wherever the user can
         * write. */
        if (!is_inside && strcmp(basename(folder), "node_modules") != 0 &&
            (exists || access(folder, W_OK) == 0))
            add(dependencies, EF_CONTENT_NODE_PACKAGE, path, "");
        if (exists)
            return;
    }
}

void ef_node_package_find_code(struct ef_dependencies *dependencies, const char *folder)
{
    static const char *const lists[] = {"dependencies", "optionalDependencies", "peerDependencies"};
    EF_FREE char *real = realpath(folder, NULL);
    EF_FREE char *path = ef_format("%s/package.json", folder);
    EF_FREE char *text = real ? ef_dependency_read(path) : NULL;
    json_auto_t *package = text ? json_loads(text, 0, NULL) : NULL;
    const char *name = NULL;
    json_t *version = NULL;

    for (size_t i = 0; real && i < EF_COUNT(lists); i++) {
        json_object_foreach (json_object_get(package, lists[i]), name, version) {
            if (*name && *name != '.')
                add_node_dependency(dependencies, real, name);
        }
    }
}

static void add_node_package(struct ef_dependencies *dependencies, const char *real)
{
    const char *name = NULL;

    for (const char *at = real; (at = strstr(at, MODULES)); at++)
        name = at + strlen(MODULES);
    if (!name)
        return;
    if (*name == '@' && strchr(name, '/'))
        name = strchr(name, '/') + 1;

    EF_FREE char *folder = ef_copy(real, (size_t)(name - real) + strcspn(name, "/"));

    add(dependencies, EF_CONTENT_NODE_PACKAGE, folder, "");
}

/* A virtual environment has the program's packages. Without one, they are beside its `bin`. */
static void add_python_libraries(struct ef_dependencies *dependencies, const char *script,
                                 const char *interpreter)
{
    EF_FREE char *environment = above(interpreter, 2);
    EF_FREE char *settings = ef_format("%s/pyvenv.cfg", environment);
    EF_FREE char *real = realpath(interpreter, NULL);
    EF_FREE char *installation = above(real ? real : interpreter, 2);
    EF_FREE char *prefix = above(script, 2);

    if (access(settings, F_OK) == 0)
        add(dependencies, EF_CONTENT_OTHER, environment, "");
    else
        add(dependencies, EF_CONTENT_OTHER, prefix, "/lib/python3*");
    if (access(installation, W_OK) == 0)
        add(dependencies, EF_CONTENT_OTHER, installation, "/lib/python3*");
}

/* A wrapper ends in `exec PROGRAM...`, and may give that program the real script. */
static void add_wrapped(struct ef_dependencies *dependencies, const char *real)
{
    EF_AUTO(ef_script_uses_clear) struct ef_script_uses uses = {0};
    EF_AUTO(ef_variables_clear) struct ef_variables own = {0};
    EF_FREE char *text = ef_dependency_read(real);
    EF_FREE char *folder = above(real, 1);

    ef_shell_script_read(text ? text : "", folder, &own, &uses);
    for (size_t i = 0; i < uses.sourced.list.count; i++)
        ef_set_add(&dependencies->found[EF_CONTENT_SHELL], uses.sourced.list.items[i]);
    for (size_t i = 0; i < uses.executed.list.count; i++) {
        const char *word = uses.executed.list.items[i];
        EF_FREE char *path = ef_pattern_prefix(word, NULL);
        EF_FREE char *inside = ef_format("%s/.", path);

        if (strchr(word, EF_SHELL_UNKNOWN) || !ef_pattern_is_exact(word))
            continue;
        if (*word == '/' && access(inside, F_OK) < 0)
            ef_set_add(&dependencies->found[EF_CONTENT_PROGRAM], word);
        else if (!strchr(word, '/') && ef_program_runs_anything(word))
            add_command(dependencies, path);
    }
}

/* The loader tries each folder of the program's RUNPATH for each library that it needs. */
static void add_in_folders(struct ef_dependencies *dependencies, const char *real,
                           const char *folders, const struct ef_strings *libraries)
{
    EF_FREE char *origin = above(real, 1);
    EF_FREE char *copy = ef_strdup(folders);

    for (char *rest = copy, *folder; (folder = strsep(&rest, ":"));) {
        size_t skip = strncmp(folder, "$ORIGIN", 7) == 0     ? 7
                      : strncmp(folder, "${ORIGIN}", 9) == 0 ? 9
                                                             : 0;

        for (size_t i = 0; (skip || *folder == '/') && i < libraries->count; i++) {
            EF_FREE char *path =
                ef_format("%s%s/%s", skip ? origin : "", folder + skip, libraries->items[i]);

            add(dependencies, EF_CONTENT_PROGRAM, path, "");
        }
    }
}

static void add_libraries(struct ef_dependencies *dependencies, const char *real)
{
    EF_AUTO(ef_strings_clear) struct ef_strings libraries = {0};
    EF_AUTO(ef_strings_clear) struct ef_strings searched = {0};
    EF_CLOSE int fd = open(real, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    Elf *elf = elf_version(EV_CURRENT) && fd >= 0 ? elf_begin(fd, ELF_C_READ_MMAP, NULL) : NULL;
    GElf_Shdr header;
    GElf_Dyn entry;

    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNAMIC)
            continue;
        for (int i = 0; gelf_getdyn(elf_getdata(section, NULL), i, &entry); i++) {
            bool is_path = entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH;
            const char *text = is_path || entry.d_tag == DT_NEEDED
                                   ? elf_strptr(elf, header.sh_link, entry.d_un.d_val)
                                   : NULL;

            if (text)
                ef_strings_add(is_path ? &searched : &libraries, text);
        }
    }
    elf_end(elf);
    for (size_t i = 0; i < searched.count; i++)
        add_in_folders(dependencies, real, searched.items[i], &libraries);
}

void ef_program_find_code(struct ef_dependencies *dependencies, const char *path)
{
    EF_AUTO(ef_shebang_clear) struct ef_shebang shebang = {0};
    EF_FREE char *real = realpath(path, NULL);

    if (!real)
        return;
    add_node_package(dependencies, real);
    if (!ef_shebang_read(real, &shebang)) {
        add_libraries(dependencies, real);
        return;
    }

    const char *interpreter = shebang.command ? shebang.command : shebang.interpreter;
    const char *name = basename(interpreter);

    if (*interpreter == '/')
        add(dependencies, EF_CONTENT_PROGRAM, interpreter, "");
    else if (shebang.command)
        add_command(dependencies, interpreter);
    if (strncmp(name, "python", strlen("python")) == 0 && *interpreter == '/')
        add_python_libraries(dependencies, real, interpreter);
    else if (ef_pattern_matches("*sh", name))
        add_wrapped(dependencies, real);
}
