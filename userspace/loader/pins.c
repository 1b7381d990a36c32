#include "loader/pins.h"

#include <bpf/bpf.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/file.h"

#define BPF_MOUNT "/sys/fs/bpf"

int ef_pins_make_folder(struct ef_error *error)
{
    struct statfs mounted;

    if ((statfs(BPF_MOUNT, &mounted) < 0 || mounted.f_type != BPF_FS_MAGIC) &&
        mount("bpf", BPF_MOUNT, "bpf", MS_NOSUID | MS_NODEV | MS_NOEXEC, "mode=0700") < 0)
        return ef_fail(error, -errno, "cannot mount the bpf file system at " BPF_MOUNT ": %m");

    int result = ef_folder_make(EF_PIN_FOLDER, 0700);

    return result < 0 ? ef_fail(error, result, "cannot make " EF_PIN_FOLDER ": %m") : 0;
}

static char *path_of(const char *name)
{
    return ef_format(EF_PIN_FOLDER "/%s", name);
}

int ef_pin_open(const char *name)
{
    EF_FREE char *path = path_of(name);

    return bpf_obj_get(path);
}

int ef_pin_add(int fd, const char *name)
{
    EF_FREE char *path = path_of(name);

    return bpf_obj_pin(fd, path);
}

bool ef_pin_exists(const char *name)
{
    EF_FREE char *path = path_of(name);

    return access(path, F_OK) == 0;
}

int ef_pin_rename(const char *from, const char *to)
{
    EF_FREE char *from_path = path_of(from);
    EF_FREE char *to_path = path_of(to);

    return rename(from_path, to_path) < 0 ? -errno : 0;
}

void ef_pin_remove(const char *name)
{
    EF_FREE char *path = path_of(name);

    unlink(path);
}

int ef_pins_read_version(uint32_t *version)
{
    EF_CLOSE int map = ef_pin_open("state");
    struct bpf_map_info info = {0};

    *version = 0;
    if (map < 0)
        return map == -ENOENT ? 0 : map;
    if (bpf_obj_get_info_by_fd(map, &info, &(uint32_t){sizeof(info)}) < 0 ||
        info.type != BPF_MAP_TYPE_ARRAY || info.value_size < sizeof(*version))
        return -EINVAL;

    EF_FREE uint32_t *value = ef_alloc(info.value_size, 1);
    int result = bpf_map_lookup_elem(map, &(uint32_t){0}, value);

    *version = *value;
    if (*version < EF_STATE_MAPS_SINCE || *version > EF_STATE_VERSION)
        return result;
    return result == 0 && info.value_size != sizeof(struct ef_state) ? -EINVAL : result;
}

struct ef_state *ef_state_map(int map)
{
    void *memory = mmap(NULL, sizeof(struct ef_state), PROT_READ | PROT_WRITE, MAP_SHARED, map, 0);

    if (memory == MAP_FAILED)
        return NULL;
    /* Keep this mapping from forks, since the cleanup helper runs with a user's uid. */
    madvise(memory, sizeof(struct ef_state), MADV_DONTFORK);
    return memory;
}

void ef_state_unmap(struct ef_state **state)
{
    if (*state)
        munmap(EF_TAKE(*state), sizeof(**state));
}
