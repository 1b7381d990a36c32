#include "mask/watcher.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "allowed/sessions.h"
#include "base/date.h"
#include "base/descriptor.h"
#include "host/query.h"

/* IN_MODIFY is left out: some programs write to their settings folders all day. */
#define EVENTS (IN_CLOSE_WRITE | IN_CREATE | IN_MOVED_TO | IN_ATTRIB | IN_ONLYDIR | IN_EXCL_UNLINK)
#define GATHER_MICROSECONDS 20000 /* an editor's save is several events */
#define RETRY_MILLISECONDS 300
#define SEARCH_PAUSE_FACTOR                                                                        \
    4 /* without inotify, the pause is this many times as long as a search */

/* Returns false if there is no such folder. */
static bool add_watch(struct ef_watcher *watcher, const char *path, enum ef_area area)
{
    int number = inotify_add_watch(watcher->inotify, path, EVENTS);

    if (number < 0) {
        watcher->misses_changes |= errno == ENOSPC || errno == ENOMEM || errno == EBADF;
        return errno != ENOENT && errno != ENOTDIR;
    }
    while (watcher->folder_count <= (size_t)number)
        EF_APPEND(watcher->folders, watcher->folder_count);

    struct ef_watched_folder *folder = &watcher->folders[number];
    /* A walk gives the home's own folders one area, though ~/.config has had a stricter one. */
    bool is_known = folder->path && folder->area < area;

    free(folder->path);
    *folder = (struct ef_watched_folder){ef_strdup(path), is_known ? folder->area : area};
    return true;
}

static void watch(void *context, const char *folder, enum ef_area area)
{
    struct ef_watcher *watcher = context;

    if (area != EF_AREA_NONE || ef_set_add(&watcher->parents, folder))
        add_watch(watcher, folder, area);
}

/* A store may not exist yet, nor its folder, and may lie where no search goes. */
static void watch_ways_to_masks(struct ef_watcher *watcher)
{
    const struct ef_policy *policy = &watcher->masks->image->policy;

    for (const struct ef_rule *rule = policy->rules; rule < policy->rules + policy->rule_count;
         rule++) {
        if (rule->keyword != EF_KEYWORD_MASK || *rule->path.pattern != '/')
            continue;

        EF_FREE char *path = ef_copy(rule->path.pattern, strcspn(rule->path.pattern, "*?\\"));

        for (char *slash; (slash = strrchr(path, '/')) && slash > path;) {
            *slash = '\0';
            if (ef_set_has(&watcher->parents, path))
                break;
            if (add_watch(watcher, path, EF_AREA_NONE)) {
                ef_set_add(&watcher->parents, path);
                break;
            }
        }
    }
}

static void forget_folders(struct ef_watcher *watcher)
{
    for (size_t i = 0; i < watcher->folder_count; i++)
        free(watcher->folders[i].path);
    free(EF_TAKE(watcher->folders));
    watcher->folder_count = 0;
    ef_set_clear(&watcher->parents);
    ef_close(&watcher->inotify);
}

void ef_watcher_open(struct ef_watcher *watcher, struct ef_allowing *allowing)
{
    struct ef_masks *masks = allowing->masks;

    *watcher = (struct ef_watcher){masks, allowing->brokering, allowing,
                                   .inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK)};
    masks->survey.search.scope.watch = watch;
    masks->survey.search.scope.context = watcher;
}

void ef_watcher_clear(struct ef_watcher *watcher)
{
    forget_folders(watcher);
}

static void search_all(struct ef_watcher *watcher)
{
    const struct ef_secret_search *search = &watcher->masks->survey.search;
    EF_AUTO(ef_places_clear) struct ef_places places = {0};
    EF_AUTO(ef_gaps_clear) struct ef_gaps gaps = {0};

    if (watcher->inotify < 0)
        watcher->inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    watcher->misses_changes = false;
    ef_set_clear(&watcher->parents);
    watch_ways_to_masks(watcher);
    ef_places_list(&search->finder.definition, &search->scope, &places, &gaps);
    ef_masks_examine(watcher->masks, &places);
}

/* Each change is noted as a byte for its area, and its path. Returns whether a folder is new. */
static bool read_events(struct ef_watcher *watcher, struct ef_set *changes)
{
    _Alignas(struct inotify_event) static char buffer[256 << 10];
    ssize_t size = read(watcher->inotify, buffer, sizeof(buffer));
    bool has_folder = false;

    for (ssize_t at = 0; at < size;) {
        const struct inotify_event *event = (const struct inotify_event *)(buffer + at);
        struct ef_watched_folder *folder =
            event->wd >= 0 && (size_t)event->wd < watcher->folder_count
                ? &watcher->folders[event->wd]
                : NULL;

        at += (ssize_t)(sizeof(*event) + event->len);
        watcher->misses_changes |= (event->mask & IN_Q_OVERFLOW) != 0;
        if (folder && (event->mask & IN_IGNORED))
            free(EF_TAKE(folder->path));
        if (!folder || !folder->path || event->len == 0 ||
            ((event->mask & IN_ISDIR) && (event->mask & IN_ATTRIB)))
            continue;

        EF_FREE char *change = ef_format("%c%s/%s", 'a' + folder->area, folder->path, event->name);

        has_folder |= (event->mask & IN_ISDIR) != 0;
        ef_set_add(changes, change);
    }
    return has_folder;
}

static void search_changes(struct ef_watcher *watcher)
{
    const struct ef_secret_search *search = &watcher->masks->survey.search;
    EF_AUTO(ef_places_clear) struct ef_places places = {0};
    EF_AUTO(ef_set_clear) struct ef_set changes = {0};

    usleep(GATHER_MICROSECONDS);
    if (read_events(watcher, &changes)) {
        ef_set_clear(&watcher->parents);
        watch_ways_to_masks(watcher);
    }
    for (size_t i = 0; i < changes.list.count; i++)
        ef_places_list_change(&search->finder.definition, &search->scope, &search->places,
                              (enum ef_area)(*changes.list.items[i] - 'a'),
                              changes.list.items[i] + 1, &places);
    ef_masks_examine(watcher->masks, &places);
}

static int64_t now_in_milliseconds(void)
{
    return ef_clock_nanoseconds(CLOCK_MONOTONIC) / 1000000;
}

/* The answer comes last, so that whatever the user tries next finds the change in effect. */
static void serve_allow(struct ef_watcher *watcher)
{
    EF_CLOSE int client = ef_session_accept(watcher->allowing->listener);

    if (client < 0)
        return;
    if (ef_allowing_update(watcher->allowing)) {
        search_all(watcher);
        ef_masks_settle(watcher->masks);
        ef_brokering_attend(watcher->brokering, false);
    }
    ef_allowing_answer(watcher->allowing, client);
}

static void follow(struct ef_watcher *watcher, int parent)
{
    int64_t next_search = now_in_milliseconds() + RETRY_MILLISECONDS;

    while (parent >= 0 ||
           ef_query_mask(watcher->masks->fence, EF_MASK_ASK_FENCE, 0, -1) == EF_MASK_DONE) {
        bool is_settled =
            ef_masks_settle(watcher->masks) && !watcher->misses_changes && parent >= 0;

        ef_brokering_attend(watcher->brokering, false);

        struct pollfd waits[] = {{.fd = watcher->inotify, .events = POLLIN},
                                 {.fd = parent, .events = POLLIN},
                                 ef_brokering_wait(watcher->brokering),
                                 {.fd = watcher->allowing->listener, .events = POLLIN}};

        poll(waits, EF_COUNT(waits), is_settled ? -1 : RETRY_MILLISECONDS);
        ef_brokering_attend(watcher->brokering, waits[2].revents != 0);
        if (waits[3].revents)
            serve_allow(watcher);
        if (waits[1].revents)
            ef_close(&parent);
        else if (waits[0].revents)
            search_changes(watcher);

        int64_t start = now_in_milliseconds();

        if (watcher->misses_changes && start >= next_search) {
            search_all(watcher);
            next_search =
                now_in_milliseconds() + SEARCH_PAUSE_FACTOR * (now_in_milliseconds() - start);
        }
    }
}

/* It holds secrets, so it leaves no core. No signal of the terminal's is meant for it. */
static _Noreturn void become_watcher(struct ef_watcher *watcher, int parent)
{
    struct ef_masks *masks = watcher->masks;
    const int kept[] = {parent,
                        watcher->inotify,
                        masks->mounter.socket,
                        masks->mounter.shared_file,
                        watcher->brokering->listener,
                        watcher->allowing->listener};

    prctl(PR_SET_DUMPABLE, 0);
    prctl(PR_SET_NAME, "envfence-watch");
    setsid();
    ef_close_all_but(0, kept, EF_COUNT(kept));
    masks->has_started = true;
    if (watcher->has_been_started) {
        /* The kernel may have rules that the last one added, for files that are clean by now. */
        watcher->misses_changes = masks->has_new_rules = true;
        usleep(RETRY_MILLISECONDS * 1000);
        if (watcher->allowing->listener >= 0)
            ef_allowing_update(watcher->allowing);
        search_all(watcher);
    } else {
        watch_ways_to_masks(watcher);
    }
    follow(watcher, parent);
    ef_allowing_finish(watcher->allowing);
    _exit(EXIT_SUCCESS);
}

pid_t ef_watcher_start(void *context)
{
    struct ef_watcher *watcher = context;
    EF_CLOSE int parent = pidfd_open(getpid(), 0);
    pid_t child = parent < 0 ? -1 : fork();

    if (child == 0)
        become_watcher(watcher, parent);
    /* Whoever closes an inotify instance last waits for the kernel, which `run` should not. */
    forget_folders(watcher);
    watcher->has_been_started = true;
    return child;
}
