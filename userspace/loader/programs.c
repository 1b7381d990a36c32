#include "loader/programs.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "base/descriptor.h"
#include "base/memory.h"
#include "guard.skel.h"
#include "host/kernel.h"
#include "loader/pins.h"

const char *ef_backend_name(enum ef_backend backend)
{
    static const char *const names[] = {"lsm", "fmod_ret"};
    _Static_assert(EF_COUNT(names) == EF_BACKEND_COUNT, "one for each back end");

    return names[backend];
}

const char *ef_backend_weakness(enum ef_backend backend)
{
    enum ef_preemption preemption = ef_host_preemption();

    if (preemption == EF_PREEMPTION_REAL_TIME)
        return "a PREEMPT_RT kernel delays the guard's kill, so a process that cannot be refused "
               "may run for a moment";
    if (preemption == EF_PREEMPTION_NEVER)
        return NULL;
    if (backend == EF_BACKEND_FMOD_RET)
        return "without the bpf LSM, the kernel can skip a check while root updates a BPF map; "
               "`sudo envfence doctor --fix` switches the LSM on";
    if (!ef_host_kernel_at_least(6, 1, 54))
        return "before Linux 6.1.54 the kernel skips a check, and so allows, when another task "
               "was preempted inside that check on the same CPU";
    return NULL;
}

static const char *const backend_prefixes[] = {"lsm_", "fb_"};
_Static_assert(EF_COUNT(backend_prefixes) == EF_BACKEND_COUNT, "one for each back end");

static bool name_starts_with(const struct bpf_program *program, const char *prefix)
{
    return strncmp(bpf_program__name(program), prefix, strlen(prefix)) == 0;
}

char *ef_programs_build(void)
{
    size_t size = 0;
    const void *object = guard_bpf__elf_bytes(&size);

    return ef_format("%zx-%08lx", size, crc32_z(0, object, size));
}

static int print_log(enum libbpf_print_level level, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

static int print_log(enum libbpf_print_level level, const char *format, va_list arguments)
{
    return level == LIBBPF_DEBUG ? 0 : vfprintf(stderr, format, arguments);
}

static void destroy_skeleton(struct guard_bpf **skeleton)
{
    guard_bpf__destroy(*skeleton);
}

/* If the kernel's types cannot be read, nothing can be loaded, and libbpf will say so. */
static bool has_function(const struct btf *types, const char *name)
{
    return types && btf__find_by_name_kind(types, name, BTF_KIND_FUNC) >= 0;
}

static int load(struct guard_bpf *skeleton, const struct ef_programs *programs)
{
    struct bpf_program *program = NULL;
    struct btf *types = btf__load_vmlinux_btf();
    /* Linux 6.8 added this hook, and so did the updates of older kernels. */
    bool has_compat =
        ef_host_kernel_at_least(6, 8, 0) || has_function(types, "security_file_ioctl_compat");
    const char *other_acl_hook =
        has_function(types, "security_inode_set_acl") ? "inode_setxattr" : "inode_set_acl";

    skeleton->rodata->can_cast = has_function(types, "bpf_rdonly_cast");
    skeleton->rodata->can_write = programs->can_write;
    btf__free(types);
    bpf_object__for_each_program (program, skeleton->obj) {
        if (program != skeleton->progs.control &&
            (strstr(bpf_program__name(program), "_files_") != NULL) != programs->for_files)
            bpf_program__set_autoload(program, false);
        if ((!has_compat && strstr(bpf_program__section_name(program), "file_ioctl_compat")) ||
            strstr(bpf_program__section_name(program), other_acl_hook))
            bpf_program__set_autoload(program, false);
        for (unsigned other = 0; other < EF_BACKEND_COUNT; other++) {
            if (other != programs->backend && name_starts_with(program, backend_prefixes[other]))
                bpf_program__set_autoload(program, false);
        }
    }
    return guard_bpf__load(skeleton);
}

static int duplicate(int fd)
{
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

    return copy < 0 ? -errno : copy;
}

/*
 * Returns a link. Destroying libbpf's copy of a kprobe's link disables the perf event behind it.
 * That only stops samples, of which there are none: the program runs for as long as it is linked.
 */
static int attach_one(const struct bpf_program *program)
{
    struct bpf_link *link = bpf_program__attach(program);
    int fd = link ? duplicate(bpf_link__fd(link)) : -errno;

    bpf_link__destroy(link);
    return fd;
}

static int attach(struct guard_bpf *skeleton, bool probes, struct ef_programs *programs,
                  struct ef_error *error)
{
    struct bpf_program *program = NULL;

    bpf_object__for_each_program (program, skeleton->obj) {
        if (!bpf_program__autoload(program) ||
            bpf_program__type(program) == BPF_PROG_TYPE_SYSCALL ||
            name_starts_with(program, "fb_probe_") != probes)
            continue;

        int link = attach_one(program);

        if (link < 0)
            return ef_fail(error, link, "the kernel does not attach a program to %s: %m",
                           bpf_program__section_name(program));
        *EF_APPEND(programs->links, programs->link_count) = link;
    }
    return 0;
}

int ef_programs_load(struct ef_programs *programs, bool verbose, int *canary_flag,
                     struct ef_error *error)
{
    const struct bpf_object_open_opts options = {.sz = sizeof(options),
                                                 .pin_root_path = EF_PIN_FOLDER};

    libbpf_set_print(verbose ? print_log : NULL);

    EF_AUTO(destroy_skeleton) struct guard_bpf *skeleton = guard_bpf__open_opts(&options);
    int result = skeleton ? load(skeleton, programs) : -errno;

    if (result != 0 || !skeleton)
        return ef_fail(error, result,
                       "the kernel does not load the guard: %m; `envfence doctor` checks what it "
                       "needs, and --verbose shows the kernel's log");

    programs->control = duplicate(bpf_program__fd(skeleton->progs.control));
    if (!programs->for_files)
        programs->finish_exec = duplicate(bpf_program__fd(skeleton->progs.finish_exec));
    *canary_flag = duplicate(bpf_map__fd(skeleton->maps.bss));
    if (programs->control < 0 || (programs->finish_exec < 0 && !programs->for_files) ||
        *canary_flag < 0)
        return ef_fail(error, -errno, "cannot keep the guard open: %m");

    /* Attach the kprobes last: a refusal that no fmod_ret program delivers yet kills the task. */
    result = attach(skeleton, false, programs, error);
    return result < 0 ? result : attach(skeleton, true, programs, error);
}

bool ef_programs_have_run(int canary_flag)
{
    struct bpf_map_info info = {0};

    if (bpf_obj_get_info_by_fd(canary_flag, &info, &(uint32_t){sizeof(info)}) < 0)
        return false;

    /* The map also holds the programs' static variables, which the skeleton's type leaves out. */
    EF_FREE struct guard_bpf__bss *variables = ef_alloc(info.value_size, 1);

    return bpf_map_lookup_elem(canary_flag, &(uint32_t){0}, variables) == 0 &&
           (variables->saw_fenced_exec || variables->saw_fenced_file);
}

int ef_program_run(int program, void *argument, size_t size)
{
    struct bpf_test_run_opts run = {
        .sz = sizeof(run), .ctx_in = argument, .ctx_size_in = (uint32_t)size};
    int result = bpf_prog_test_run_opts(program, &run);

    return result < 0 ? result : (int)run.retval;
}

struct ef_skips ef_programs_skips(const struct ef_programs *programs)
{
    struct ef_skips skips = {0};

    for (size_t i = 0; i < programs->link_count; i++) {
        struct bpf_link_info link = {0};
        struct bpf_prog_info info = {0};

        if (bpf_obj_get_info_by_fd(programs->links[i], &link, &(uint32_t){sizeof(link)}) < 0)
            continue;

        EF_CLOSE int program = bpf_prog_get_fd_by_id(link.prog_id);

        if (program >= 0 && bpf_obj_get_info_by_fd(program, &info, &(uint32_t){sizeof(info)}) == 0)
            *(info.type == BPF_PROG_TYPE_KPROBE ? &skips.probes : &skips.others) +=
                info.recursion_misses;
    }
    return skips;
}

void ef_programs_close(struct ef_programs *programs)
{
    ef_close(&programs->control);
    ef_close(&programs->finish_exec);
    while (programs->link_count > 0)
        ef_close(&programs->links[--programs->link_count]);
    free(EF_TAKE(programs->links));
}
