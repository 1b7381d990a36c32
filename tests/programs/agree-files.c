/*
 * agree-files CGROUP POLICIES FILES
 *
 * Holds the kernel to the plain evaluator of tests/unit/reference_paths.h. It tags the cgroup with
 * one random policy after another, and each time plants FILES random files below the working
 * folder. A process in the cgroup then reads, writes and deletes each. Prints how many files were
 * hidden, read-only and open.
 */
#include "support.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "../unit/reference_paths.h"

#define POLICY_FILE "/tmp/random-paths.policy"
#define FILES_MAX 256

enum outcome {
    HIDDEN,
    READ_ONLY,
    OPEN,
    OUTCOMES,
};

static void tag(char *cgroup, const struct path_rules *rules)
{
    char *command[] = {"envfence", "tag", cgroup, "-p", POLICY_FILE, NULL};
    FILE *file = fopen(POLICY_FILE, "we");
    pid_t child;

    if (!file)
        err(EXIT_BROKEN, POLICY_FILE);
    write_path_rules(file, rules);
    MUST(fclose(file));
    if (posix_spawnp(&child, *command, NULL, NULL, command, environ) != 0 || wait_for(child) != 0)
        errx(EXIT_BROKEN, "envfence tag failed");
}

/* Returns false if a file stands where a folder would have to, or the other way round. */
static bool plant(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0755);
    }

    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0644);

    return fd >= 0 && write(fd, "x", 1) == 1 && close(fd) == 0;
}

static bool can_open(const char *path, int flags)
{
    int fd = open(path, flags);

    if (fd < 0 && errno != EACCES)
        err(EXIT_BROKEN, "%s", path);
    return fd >= 0 && close(fd) == 0;
}

static enum outcome try_file(const struct path_rules *rules, const char *path)
{
    bool is_open = is(model_open_to(rules, path, false), "every tool");
    enum outcome expected = !is_open ? HIDDEN : model_protects(rules, path) ? READ_ONLY : OPEN;
    bool reads = can_open(path, O_RDONLY);
    bool writes = can_open(path, O_WRONLY);
    bool deletes = unlink(path) == 0;

    if (reads == is_open && writes == (expected == OPEN) && deletes == writes)
        return expected;
    write_path_rules(stderr, rules);
    errx(EXIT_FAILURE, "%s: expected outcome %d, but read %d, wrote %d and deleted %d", path,
         expected, reads, writes, deletes);
}

int main(int argc, char **argv)
{
    static char paths[FILES_MAX][MODEL_PATH_MAX];
    int *totals = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    char top[MODEL_PATH_MAX / 2];
    unsigned seed = 1;

    if (argc != 4 || number(argv[3]) > FILES_MAX || !getcwd(top, sizeof(top)))
        errx(EXIT_BROKEN, "usage: agree-files CGROUP POLICIES FILES");
    for (int left = number(argv[2]); left > 0; left--) {
        const struct path_rules rules = roll_path_rules(top, &seed);
        int count = 0;

        tag(argv[1], &rules);
        for (int i = number(argv[3]); i > 0; i--) {
            roll_path(stpcpy(paths[count], top), "abc", 4, &seed);
            if (i % 3 == 0)
                start_name_with_dot(paths[count]);
            count += plant(paths[count]);
        }

        pid_t child = MUST(fork());

        if (child == 0) {
            join_cgroup(argv[1]);
            while (count-- > 0)
                totals[try_file(&rules, paths[count])]++;
            _exit(EXIT_SUCCESS);
        }
        if (wait_for(child) != 0)
            return EXIT_FAILURE;
        while (count-- > 0)
            unlink(paths[count]);
    }
    printf("%d %d %d\n", totals[HIDDEN], totals[READ_ONLY], totals[OPEN]);
    return EXIT_SUCCESS;
}
