#include "container/file_view.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/file.h"
#include "base/json.h"
#include "base/path.h"

#define CURRENT_VERSION "..data" /* the kubelet's link to a volume's present files */
#define DELETED "//deleted"      /* ends a mount's root, once that file has been removed */
#define TRIES_MAX 100

struct view {
    char *top; /* the container's root, as the runtime names it */
    int root;  /* that folder in the container's namespace */
    struct ef_mounts mounts;
};

static void view_clear(struct view *view)
{
    free(view->top);
    ef_close(&view->root);
    ef_mounts_clear(&view->mounts);
}

static int view_open(struct view *view, const json_t *state, const json_t *config)
{
    const char *written = ef_json_string(json_object_get(config, "root"), "path");
    EF_FREE char *whole =
        ef_format("%s/%s", *written == '/' ? "" : ef_json_string(state, "bundle"), written);

    view->top = realpath(whole, NULL);
    if (!view->top)
        return -errno;

    EF_FREE char *root = ef_format("/proc/%lld/root%s", ef_json_number(state, "pid"), view->top);
    EF_FREE char *table = ef_format("/proc/%lld/mountinfo", ef_json_number(state, "pid"));

    view->root = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return view->root < 0 ? -errno : ef_mounts_read_from(table, &view->mounts);
}

/* No link in the image can lead out of the container. EAGAIN means that a mount raced with `..`. */
static int open_inside(const struct view *view, const char *path, int flags)
{
    struct open_how how = {.flags = (unsigned)flags | O_PATH | O_CLOEXEC,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    long fd = -1;

    for (int tries = 0; tries < TRIES_MAX; tries++) {
        fd = syscall(SYS_openat2, view->root, path, &how, sizeof(how));
        if (fd >= 0 || errno != EAGAIN)
            break;
    }
    return fd < 0 ? -errno : (int)fd;
}

/* Returns a path of the runtime's as the container will see it, or NULL if it lies outside. */
static const char *as_inside(const struct view *view, const char *path)
{
    if (!ef_path_is_within(path, view->top))
        return NULL;
    path += view->top[1] ? strlen(view->top) : 0;
    return *path ? path : "/";
}

static int resolve(const struct view *view, const char *path, char **real)
{
    EF_CLOSE int fd = open_inside(view, path, 0);
    EF_FREE char *whole = fd < 0 ? NULL : ef_fd_path(fd);
    const char *inside = whole ? as_inside(view, whole) : NULL;

    if (!inside)
        return fd < 0 ? fd : -EXDEV;

    EF_FREE char *found = ef_strdup(inside);
    size_t length = strlen(found);
    struct stat file;

    /* The kernel adds this to the path of a mounted file whose source has been replaced. */
    if (fstat(fd, &file) == 0 && file.st_nlink == 0 && length > strlen(" (deleted)") &&
        strcmp(found + length - strlen(" (deleted)"), " (deleted)") == 0)
        found[length - strlen(" (deleted)")] = '\0';
    *real = EF_TAKE(found);
    return 0;
}

static bool is_versioned(const struct view *view, const char *folder)
{
    EF_FREE char *link = ef_format("%s/" CURRENT_VERSION, folder);
    EF_CLOSE int fd = open_inside(view, link, O_NOFOLLOW);
    struct stat file;

    return fd >= 0 && fstat(fd, &file) == 0 && S_ISLNK(file.st_mode);
}

/* Makes VOLUME/token of VOLUME/..TIME/token, so that a rule outlasts the token's renewal. */
static void drop_version(const struct view *view, char *real)
{
    char *version = strstr(real, "/..");
    EF_FREE char *volume = version ? ef_copy(real, (size_t)(version - real)) : NULL;

    if (volume && is_versioned(view, volume)) {
        const char *rest = strchrnul(version + 1, '/');

        memmove(version, rest, strlen(rest) + 1);
    }
}

/* Of several mounts at one point, the last is on top. */
static const struct ef_mount *find_mount(const struct view *view, const char *real)
{
    for (size_t i = view->mounts.count; i-- > 0;) {
        const char *point = as_inside(view, view->mounts.items[i].point);

        if (point && strcmp(point, real) == 0)
            return &view->mounts.items[i];
    }
    return NULL;
}

static void add_mount(json_t *list, const struct ef_mount *mount, const char *point,
                      bool has_versions)
{
    const char *deleted = strstr(mount->root, DELETED);
    size_t length = deleted ? (size_t)(deleted - mount->root) : strlen(mount->root);

    for (int versioned = false; versioned <= has_versions; versioned++)
        json_array_append_new(list,
                              json_pack("{s:I, s:o, s:o, s:b}", "device", (json_int_t)mount->device,
                                        "root", ef_json_bytes(mount->root, length), "point",
                                        ef_json_text(point), "versioned", versioned));
}

/*
 * Most images have a link from /var/run to /run. Root's policy may name a volume either way, and is
 * not known here, so the mount is listed under both paths.
 */
static void describe_destination(const struct view *view, const char *destination, json_t *list)
{
    EF_FREE char *written = ef_format("/%s", destination + strspn(destination, "/"));
    EF_FREE char *real = NULL;

    for (size_t length = strlen(written); length > 1 && written[length - 1] == '/';)
        written[--length] = '\0';

    const struct ef_mount *mount =
        resolve(view, written, &real) == 0 ? find_mount(view, real) : NULL;

    if (!mount)
        return;

    bool has_versions = is_versioned(view, real);

    add_mount(list, mount, real, has_versions);
    if (strcmp(written, real) != 0)
        add_mount(list, mount, written, has_versions);
}

static json_t *describe_mounts(const struct view *view, const json_t *config)
{
    const json_t *asked = json_object_get(config, "mounts");
    json_t *list = json_array();

    describe_destination(view, "/", list);
    for (size_t i = 0; i < json_array_size(asked); i++)
        describe_destination(view, ef_json_string(json_array_get(asked, i), "destination"), list);
    return list;
}

/* A path that is missing is an error, since a typo would silently leave the secret open. */
static int describe_grant(const struct view *view, const char *path, json_t *real_paths,
                          struct ef_error *error)
{
    EF_FREE char *real = NULL;
    int result = resolve(view, path, &real);

    if (result < 0)
        return ef_fail(error, result, "cannot find the granted path %s in the container: %m", path);
    drop_version(view, real);
    if (strlen(real) <= 1)
        return ef_fail(error, -EINVAL,
                       "the granted path %s is the container's root; name its secrets", path);
    json_object_set_new(real_paths, path, ef_json_text(real));
    return 0;
}

int ef_file_view_describe(const json_t *state, const json_t *config,
                          const struct ef_container *container, struct ef_error *error)
{
    EF_AUTO(view_clear) struct view view = {.root = -1};
    json_t *real_paths = json_object();
    int opened = view_open(&view, state, config);
    int result = 0;

    json_object_set_new(container->json, "real_paths", real_paths);
    if (opened == 0)
        json_object_set_new(container->json, "mounts", describe_mounts(&view, config));
    for (size_t i = 0; result == 0 && i < container->grant_count; i++) {
        const char *subject = container->grants[i].subject;

        if (*subject == '/' && opened < 0)
            return ef_fail(error, opened,
                           "cannot look for the granted path %s in the container: %m", subject);
        if (*subject == '/')
            result = describe_grant(&view, subject, real_paths, error);
    }
    return result;
}
