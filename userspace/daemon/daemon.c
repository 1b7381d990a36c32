#include "daemon/daemon.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/tree.h"
#include "control/request.h"
#include "daemon/events/journal.h"
#include "daemon/events/skips.h"
#include "daemon/loop.h"
#include "daemon/registry/fences.h"
#include "daemon/registry/images.h"
#include "daemon/requests/reload.h"
#include "daemon/server/server.h"
#include "daemon/state/fence_records.h"
#include "daemon/state/private_folders.h"
#include "daemon/strip/tracer_pool.h"
#include "event/json.h"
#include "host/cgroup.h"
#include "host/query.h"
#include "loader/guard.h"
#include "mount_helper/protocol.h"

#define LOCK_FILE EF_RUN_FOLDER "/lock"

/* A daemon that was just stopped or killed may take a moment to go. */
#define LOCK_TRIES 100
#define LOCK_PAUSE_MICROSECONDS 20000
#define DESCRIPTORS_WANTED 16384 /* enough for every quota of quota.c */

/* Unused programs for files stay attached this long, so that the next run need not load them. */
#define FILES_LINGER (60 * EF_SECOND)

/* Takes the lock that a daemon holds for life, and returns its descriptor. */
static int take_lock(struct ef_error *error)
{
    int result = ef_folder_make(EF_RUN_FOLDER, 0755);

    if (result == 0)
        result = ef_folder_make(EF_COPIES_FOLDER, 0755);
    EF_CLOSE int lock = result < 0 ? -1 : open(LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

    if (lock < 0)
        return ef_fail(error, result < 0 ? result : -errno, "cannot make " LOCK_FILE ": %m");
    for (int tries = 0; tries < LOCK_TRIES; tries++) {
        if (flock(lock, LOCK_EX | LOCK_NB) == 0)
            return ef_take_fd(&lock);
        usleep(LOCK_PAUSE_MICROSECONDS);
    }
    return ef_fail(error, -EBUSY, "a daemon is running already; `envfence status` shows its PID");
}

struct daemon {
    sd_event *loop;
    struct ef_guard guard;
    struct ef_registry registry;
    struct ef_timer image_timer;
    struct ef_timer files_timer;
    struct ef_timer untracked_timer;
    struct ef_history history;
    struct ef_journal journal;
    struct ef_events_file events_file;
    struct ef_metrics_file metrics_file;
    struct ef_drain drain;
    struct ef_skip_watch skip_watch;
    struct ef_runs runs;
    struct ef_bound bound;
    struct ef_services services;
    struct ef_server *server;
};

static void on_fence_added(void *context, struct ef_fence_entry *entry)
{
    struct daemon *daemon = context;

    ef_runs_watch(&daemon->runs, entry);
    ef_metrics_file_note_change(&daemon->metrics_file);
}

static void on_fence_swapped(void *context, struct ef_fence_entry *entry)
{
    (void)entry;
    ef_metrics_file_note_change(&((struct daemon *)context)->metrics_file);
}

static void on_fence_retired(void *context, struct ef_fence_entry *entry,
                             const struct ef_fence *last)
{
    struct daemon *daemon = context;

    ef_drain_report_lost(&daemon->drain, entry, last ? last->lost : 0);
    ef_runs_retire(&daemon->runs, entry, last);
    if (entry->origin == EF_ORIGIN_TAG)
        ef_tag_record_remove(entry->id);
    if (entry->origin == EF_ORIGIN_CONTAINER)
        ef_container_record_remove(entry->id);
    ef_metrics_file_note_change(&daemon->metrics_file);
}

static void on_untracked_changed(void *context, struct ef_fence_entry *entry)
{
    EF_FREE char *shown = ef_escape_text(entry->path);

    if (!entry->untracked) {
        ef_say("every process in %s is tracked again", shown);
        return;
    }
    ef_say("warning: a process in %s, a fence of uid %u, is untracked, because its user has too "
           "many, zombies "
           "included; until it has gone, no process that enters there gets a grant",
           shown, entry->owner);
    ef_timer_arm(&((struct daemon *)context)->untracked_timer, EF_SECOND);
}

static void recover_untracked(void *context)
{
    struct daemon *daemon = context;

    if (ef_fences_recover_untracked(&daemon->registry))
        ef_timer_arm(&daemon->untracked_timer, EF_SECOND);
}

static void on_image_unused(void *context)
{
    ef_timer_arm(&((struct daemon *)context)->image_timer, EF_IMAGE_LINGER);
}

static void collect_images(void *context)
{
    struct daemon *daemon = context;
    uint64_t delay = 0;

    /* Drain first: queued events need their image's rules, and a newly bound cgroup may use one. */
    ef_drain_all(&daemon->drain);
    if (ef_images_collect(&daemon->registry, &delay))
        ef_timer_arm(&daemon->image_timer, delay);
    else
        malloc_trim(0);
    if (daemon->guard.file_programs.link_count > 0) {
        ef_timer_close(&daemon->files_timer);
        ef_timer_arm(&daemon->files_timer, FILES_LINGER);
    }
}

static void detach_unused_file_guard(void *context)
{
    struct daemon *daemon = context;

    if (!ef_images_may_guard_files(&daemon->registry))
        ef_guard_disable_files(&daemon->guard);
}

static void on_event(void *context, uint64_t fence, const struct ef_event *event)
{
    struct daemon *daemon = context;
    EF_FREE char *line = ef_event_to_line(event);

    ef_history_add(&daemon->history, fence, event, line);
    ef_journal_write(&daemon->journal, fence, event);
    ef_events_file_write(&daemon->events_file, event, line);
    ef_metrics_file_note_change(&daemon->metrics_file);
}

static void on_cleanup_finished(void *context, uint64_t fence)
{
    ef_server_resume(((struct daemon *)context)->server, fence);
}

static void fill_status(void *context, json_t *status)
{
    ef_dispatch_status(&((struct daemon *)context)->services, 0, false, status);
}

static int on_signal(sd_event_source *source, const struct signalfd_siginfo *info, void *context)
{
    struct daemon *daemon = context;

    (void)source;
    if (info->ssi_signo != SIGHUP)
        return ef_sd.event_exit(daemon->loop, 0);
    ef_events_file_reopen(&daemon->events_file);
    return 0;
}

static int open_loop(struct daemon *daemon, struct ef_error *error)
{
    static const int handled[] = {SIGTERM, SIGINT, SIGHUP};
    int result = ef_sd.event_new(&daemon->loop);
    sigset_t blocked;

    sigemptyset(&blocked);
    sigaddset(&blocked, SIGCHLD);
    for (size_t i = 0; i < EF_COUNT(handled); i++)
        sigaddset(&blocked, handled[i]);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    for (size_t i = 0; result >= 0 && i < EF_COUNT(handled); i++)
        result = ef_sd.event_add_signal(daemon->loop, NULL, handled[i], on_signal, daemon);
    return result < 0 ? ef_fail(error, result, "cannot make an event loop: %m") : 0;
}

static void raise_descriptor_limit(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur >= DESCRIPTORS_WANTED)
        return;
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){DESCRIPTORS_WANTED, limit.rlim_max}) < 0 &&
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){DESCRIPTORS_WANTED, DESCRIPTORS_WANTED}) < 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

/*
 * Nothing here can fail, so a broken events file or metrics file never keeps the daemon from
 * fencing services.
 */
static void connect_parts(struct daemon *daemon, const struct ef_daemon_options *options)
{
    const struct ef_registry_callbacks callbacks = {.added = on_fence_added,
                                                    .swapped = on_fence_swapped,
                                                    .retired = on_fence_retired,
                                                    .untracked_changed = on_untracked_changed,
                                                    .image_unused = on_image_unused,
                                                    .context = daemon};

    ef_registry_init(&daemon->registry, &daemon->guard, &callbacks);
    daemon->files_timer = (struct ef_timer){
        .loop = daemon->loop, .expired = detach_unused_file_guard, .context = daemon};
    daemon->image_timer =
        (struct ef_timer){.loop = daemon->loop, .expired = collect_images, .context = daemon};
    daemon->untracked_timer =
        (struct ef_timer){.loop = daemon->loop, .expired = recover_untracked, .context = daemon};
    ef_history_init(&daemon->history);
    ef_journal_open(&daemon->journal, daemon->loop);
    ef_events_file_open(&daemon->events_file, daemon->loop, options->events_file);
    ef_metrics_file_open(&daemon->metrics_file, daemon->loop, options->metrics_file, fill_status,
                         daemon);
    daemon->runs.registry = &daemon->registry;
    daemon->runs.cleanups = (struct ef_cleanups){
        .loop = daemon->loop, .finished = on_cleanup_finished, .context = daemon};
    daemon->services = (struct ef_services){.loop = daemon->loop,
                                            .registry = &daemon->registry,
                                            .runs = &daemon->runs,
                                            .bound = &daemon->bound,
                                            .drain = &daemon->drain,
                                            .history = &daemon->history,
                                            .events_file = &daemon->events_file,
                                            .metrics_file = &daemon->metrics_file};
}

/* Loads bpf_probe_write_user if a fence strips: the last daemon may have run --strip-in-daemon. */
static void resume_stripping(struct daemon *daemon)
{
    struct ef_fence_entry *entry = NULL;
    struct ef_fence fence;
    struct ef_error error;

    TAILQ_FOREACH (entry, &daemon->registry.fences, all) {
        if (ef_fences_read(&daemon->registry, entry, &fence) == 0 &&
            fence.policy_ref.mode == EF_MODE_STRIP)
            break;
    }
    if (entry && ef_guard_enable_strip(&daemon->guard, &error) < 0)
        ef_say("warning: %s; this daemon strips instead", error.text);
}

static int start(struct daemon *daemon, struct ef_error *error)
{
    int result = ef_tracer_start(&daemon->guard, error);

    if (result == 0)
        result = ef_images_adopt(&daemon->registry, error);
    if (result == 0)
        result =
            ef_drain_open(&daemon->drain, daemon->loop, &daemon->registry, on_event, daemon, error);
    if (result == 0)
        ef_fences_look_up_cgroups(&daemon->guard);
    if (result == 0 && (result = ef_fences_scan(&daemon->registry)) < 0)
        ef_error_set(error, "cannot list the fences in the kernel");
    if (result < 0)
        return result;
    resume_stripping(daemon);
    /* An earlier release may have left fences that now need the programs for files without them. */
    if (ef_images_may_guard_files(&daemon->registry))
        result = ef_guard_enable_files(&daemon->guard, error);
    if (result < 0)
        return result;
    if (daemon->guard.file_programs.link_count > 0)
        ef_timer_arm(&daemon->files_timer, FILES_LINGER);
    ef_skip_watch_open(&daemon->skip_watch, daemon->loop, &daemon->guard, on_event, daemon);
    ef_runs_adopt_folders(&daemon->runs);
    ef_drain_all(&daemon->drain);
    ef_reload_at_start(&daemon->registry, &daemon->bound, &daemon->drain);

    result = ef_server_open(&daemon->services, &daemon->server, error);
    if (result == 0)
        ef_metrics_file_write(&daemon->metrics_file);
    return result;
}

static void announce(const struct daemon *daemon)
{
    enum ef_backend backend = daemon->guard.programs.backend;
    const struct ef_fence_entry *entry = NULL;
    size_t fences = 0;

    TAILQ_FOREACH (entry, &daemon->registry.fences, all)
        fences += entry->origin != EF_ORIGIN_CANARY;
    if (backend == EF_BACKEND_FMOD_RET)
        ef_say(
            "the bpf LSM is not active; add `bpf` to lsm= on the kernel's command line to use it");
    if (ef_backend_weakness(backend))
        ef_say("warning: back end %s: %s", ef_backend_name(backend), ef_backend_weakness(backend));
    if (daemon->guard.strips_in_daemon)
        ef_say("`mode strip` goes through this daemon, and refuses once none has been running for "
               "20 s");
    ef_say("ready: the canary exec was refused; back end %s, %zu fence%s%s",
           ef_backend_name(backend), fences, fences == 1 ? "" : "s",
           daemon->guard.adopted ? ", adopted" : "");
    ef_sd.notifyf(false, "READY=1\nSTATUS=Enforcing through the %s back end",
                  ef_backend_name(backend));
}

static void stop(struct daemon *daemon)
{
    ef_tracer_stop();
    ef_server_close(EF_TAKE(daemon->server));
    ef_runs_close(&daemon->runs);
    ef_bound_clear(&daemon->registry, &daemon->bound);
    ef_drain_close(&daemon->drain);
    ef_skip_watch_close(&daemon->skip_watch);
    ef_metrics_file_close(&daemon->metrics_file);
    ef_events_file_close(&daemon->events_file);
    ef_journal_close(&daemon->journal);
    ef_history_clear(&daemon->history);
    ef_registry_clear(&daemon->registry);
    ef_images_close(&daemon->registry);
    ef_timer_close(&daemon->image_timer);
    ef_timer_close(&daemon->files_timer);
    ef_timer_close(&daemon->untracked_timer);
}

static int serve(struct daemon *daemon, const struct ef_daemon_options *options,
                 struct ef_error *error)
{
    int result = ef_guard_open(&daemon->guard, &options->guard, error);

    connect_parts(daemon, options);
    if (result == 0)
        result = start(daemon, error);
    if (result == 0) {
        announce(daemon);
        if ((result = ef_sd.event_loop(daemon->loop)) < 0)
            result = ef_fail(error, result, "the event loop failed: %m");
    }
    stop(daemon);
    ef_guard_close(&daemon->guard);
    return result;
}

int ef_daemon_run(const struct ef_daemon_options *options, struct ef_error *error)
{
    if (geteuid() != 0)
        return ef_fail(error, -EPERM, "only root may run the daemon");
    if (ef_query_is_fenced())
        return ef_fail(error, -EPERM, "the daemon cannot be started from inside a fence");
    if (ef_systemd_load(error) < 0)
        return -ELIBACC;

    EF_CLOSE int lock = take_lock(error);
    EF_FREE struct daemon *daemon = ef_alloc(1, sizeof(*daemon));

    if (lock < 0)
        return lock;
    umask(022); /* new cgroups must be readable: programs look up their own limits */
    raise_descriptor_limit();

    int result = open_loop(daemon, error);

    if (result == 0)
        result = serve(daemon, options, error);
    ef_sd.event_unref(daemon->loop);
    return result;
}

/* Moves the processes of a cgroup that `run` made to its parent, and removes it. */
static int remove_run_cgroup(const struct ef_cgroup *cgroup, void *context)
{
    EF_CLOSE int parent = openat(cgroup->fd, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    EF_FREE pid_t *pids = NULL;
    size_t count = 0;

    (void)context;
    if (!ef_cgroup_is_made(cgroup))
        return 0;
    ef_cgroup_processes(cgroup, &pids, &count);
    for (size_t i = 0; i < count; i++)
        ef_cgroup_move(parent, pids[i]);
    ef_cgroup_remove(cgroup);
    return 0;
}

static void remove_run_cgroups(void)
{
    EF_CLOSE int mount = ef_cgroup_open_mount(&(struct ef_error){0});
    EF_AUTO(ef_cgroup_close) struct ef_cgroup root = EF_NO_CGROUP;

    if (mount >= 0 && ef_cgroup_open(mount, "/", &root) == 0)
        ef_cgroup_walk(&root, EF_LEVELS, remove_run_cgroup, NULL);
}

int ef_daemon_unload(struct ef_error *error)
{
    EF_CLOSE int lock = take_lock(error);
    int result = lock < 0 ? lock : ef_guard_unpin(error);

    if (result < 0)
        return result;
    remove_run_cgroups();
    ef_private_purge();

    EF_CLOSE int folder = open(EF_RUN_FOLDER, O_PATH | O_DIRECTORY | O_CLOEXEC);

    ef_tree_empty(folder, ".");
    rmdir(EF_RUN_FOLDER);
    return 0;
}
