#include "loader/guard.h"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/file.h"
#include "base/strings.h"
#include "host/cgroup.h"
#include "host/kernel.h"
#include "loader/canary.h"
#include "loader/migration/migration.h"
#include "loader/pinned_programs.h"
#include "loader/pins.h"

/*
 * Another build's programs may have refused the canary, so `canary_flag` tells whether these ran
 * too.
 */
static int prove(const struct ef_guard *guard, enum ef_canary canary, int canary_flag,
                 struct ef_error *error)
{
    int result = ef_canary_run(guard, canary, error);

    if (result == 0 && canary_flag >= 0 && !ef_programs_have_run(canary_flag))
        result = ef_fail(error, -ENOMSG, "the kernel attached the guard, but never runs it");
    return result;
}

/*
 * Replaces the guard's programs. The old ones are detached only once the new ones are attached,
 * proven and pinned. `migration` is the earlier version that still enforces the fences, or NULL.
 */
static int install(struct ef_guard *guard, enum ef_backend backend, bool can_write,
                   const struct ef_version *migration, struct ef_error *error)
{
    EF_AUTO(ef_programs_close) struct ef_programs other = guard->programs;
    EF_CLOSE int canary_flag = -1;

    guard->programs = (struct ef_programs)EF_NO_PROGRAMS;
    guard->programs.backend = backend;
    guard->programs.can_write = can_write;

    bool pinned = !migration && ef_programs_adopt(&guard->programs) == 0;
    int result =
        pinned ? 0 : ef_programs_load(&guard->programs, guard->verbose, &canary_flag, error);

    malloc_trim(0); /* loading took megabytes, for the kernel's types */
    if (result == 0)
        result = ef_guard_open_maps(guard, error);
    if (result == 0 && migration)
        result = ef_migration_copy(migration, guard, error);
    if (result == 0)
        result = prove(guard, EF_CANARY_EXEC, canary_flag, error);
    if (result == 0 && !pinned)
        result = ef_programs_pin(&guard->programs, error);
    if (result < 0) {
        ef_programs_close(&guard->programs);
        guard->programs = other;
        other = (struct ef_programs)EF_NO_PROGRAMS; // NOLINT(*DeadStores): its cleanup reads it
        return result;
    }
    if (migration)
        ef_migration_commit(guard);
    guard->state->skipped += ef_programs_unpin_others(false, &guard->programs);
    return 0;
}

static int install_best(struct ef_guard *guard, bool require_lsm,
                        const struct ef_version *migration, struct ef_error *error)
{
    enum ef_presence lsm = ef_host_bpf_lsm();
    /* Keep bpf_probe_write_user across an upgrade, or stripping would start to need the daemon. */
    bool can_write = !guard->strips_in_daemon && ef_programs_pinned_can_write();

    if (lsm != EF_ABSENT) {
        int result = install(guard, EF_BACKEND_LSM, can_write, migration, error);

        /* If the list of LSMs cannot be read, a failure here means that bpf is not active. */
        if (result == 0 || lsm == EF_PRESENT)
            return result;
    }
    if (require_lsm)
        return ef_fail(error, -EOPNOTSUPP,
                       "the bpf LSM is not active, and --require-lsm insists on it; add `bpf` to "
                       "lsm= on the kernel's command line, and reboot");
    return install(guard, EF_BACKEND_FMOD_RET, can_write, migration, error);
}

static int check_pinned_version(struct ef_guard *guard, struct ef_error *error)
{
    static const char remedy[] = "It is left as it is, and its fences are still enforced. Start "
                                 "the release that loaded it, or run `envfence unload`, which "
                                 "removes every fence";
    uint32_t version = 0;
    int result = ef_pins_read_version(&version);

    if (result < 0)
        return ef_fail(error, result,
                       "cannot adopt the guard in " EF_PIN_FOLDER
                       ", as its version cannot be read: %m. %s",
                       remedy);
    if (version > EF_STATE_VERSION)
        return ef_fail(error, -EPROTO,
                       "cannot adopt the guard in " EF_PIN_FOLDER
                       ": its state has version %u, and this release knows version %u. %s",
                       version, EF_STATE_VERSION, remedy);
    guard->adopted = version != 0;
    return 0;
}

int ef_guard_open(struct ef_guard *guard, const struct ef_guard_options *options,
                  struct ef_error *error)
{
    const struct ef_version *migration = NULL;

    *guard = (struct ef_guard){
        .programs = EF_NO_PROGRAMS,
        .file_programs = EF_NO_PROGRAMS,
        .fences = -1,
        .ring = -1,
        .tiers = {-1, -1, -1},
        .verbose = options->verbose,
        .strips_in_daemon = options->strip_in_daemon || ef_host_is_locked_down(),
    };
    guard->cgroups = ef_cgroup_open_mount(error);

    int result = guard->cgroups < 0 ? guard->cgroups : ef_pins_make_folder(error);

    if (result == 0)
        result = check_pinned_version(guard, error);
    if (result < 0)
        return result;

    result = ef_migration_begin(&migration, error);
    if (result == 0)
        result = install_best(guard, options->require_lsm, migration, error);
    if (result < 0 && migration)
        ef_migration_undo(migration);
    if (result == 0)
        result = ef_migration_finish(guard, error);
    if (result == 0 && ef_programs_pinned_for_files())
        result = ef_guard_enable_files(guard, error);
    if (result == 0) {
        result = ef_guard_control(guard, &(struct ef_control){.operation = EF_OPERATION_IDENTIFY});
        if (result < 0)
            result = ef_fail(error, result, "the guard does not answer: %m");
    }
    /* Raise the version last, so that after a failure the earlier release can adopt its guard. */
    if (result == 0)
        guard->state->version = EF_STATE_VERSION;
    if (result < 0 && !guard->adopted)
        ef_guard_unpin(&(struct ef_error){0});
    return result;
}

void ef_guard_close(struct ef_guard *guard)
{
    ef_programs_close(&guard->programs);
    ef_programs_close(&guard->file_programs);
    ef_guard_close_maps(guard);
    ef_close(&guard->cgroups);
}

int ef_guard_enable_strip(struct ef_guard *guard, struct ef_error *error)
{
    if (guard->programs.can_write || guard->strips_in_daemon)
        return 0;
    /* Lockdown can be switched on at any time, and never off. */
    guard->strips_in_daemon = ef_host_is_locked_down();
    return guard->strips_in_daemon ? 0 : install(guard, guard->programs.backend, true, NULL, error);
}

int ef_guard_enable_files(struct ef_guard *guard, struct ef_error *error)
{
    struct ef_programs *programs = &guard->file_programs;
    EF_CLOSE int canary_flag = -1;

    if (programs->link_count > 0)
        return 0;
    programs->backend = guard->programs.backend;
    programs->for_files = true;

    bool pinned = ef_programs_adopt(programs) == 0;
    int result = pinned ? 0 : ef_programs_load(programs, guard->verbose, &canary_flag, error);

    malloc_trim(0);
    if (result == 0)
        result = prove(guard, EF_CANARY_FILE, canary_flag, error);
    if (result == 0 && !pinned)
        result = ef_programs_pin(programs, error);
    if (result < 0)
        ef_programs_close(programs);
    else
        guard->state->skipped += ef_programs_unpin_others(true, programs);
    return result;
}

void ef_guard_disable_files(struct ef_guard *guard)
{
    guard->state->skipped += ef_programs_unpin_others(true, NULL);
    ef_programs_close(&guard->file_programs);
}

struct ef_skips ef_guard_skips(const struct ef_guard *guard)
{
    struct ef_skips usual = ef_programs_skips(&guard->programs);
    struct ef_skips of_files = ef_programs_skips(&guard->file_programs);

    return (struct ef_skips){usual.probes + of_files.probes, usual.others + of_files.others};
}

uint64_t ef_guard_skipped(const struct ef_guard *guard)
{
    struct ef_skips skips = ef_guard_skips(guard);

    return guard->state->skipped + skips.probes + skips.others;
}

int ef_guard_unpin(struct ef_error *error)
{
    EF_AUTO(ef_strings_clear) struct ef_strings names = {0};

    ef_programs_unpin_others(false, NULL);
    ef_programs_unpin_others(true, NULL);
    ef_folder_list(AT_FDCWD, EF_PIN_FOLDER, &names);
    for (size_t i = 0; i < names.count; i++)
        ef_pin_remove(names.items[i]);
    if (rmdir(EF_PIN_FOLDER) < 0 && errno != ENOENT)
        return ef_fail(error, -errno, "cannot remove " EF_PIN_FOLDER ": %m");
    return 0;
}
