#include "daemon/server/dispatch.h"

#include <string.h>

#include "base/json.h"
#include "daemon/loop.h"
#include "daemon/registry/fences.h"
#include "daemon/requests/containers.h"
#include "daemon/requests/reload.h"
#include "daemon/requests/start_run.h"
#include "daemon/requests/status.h"
#include "daemon/requests/tags.h"
#include "daemon/requests/update_run.h"
#include "daemon/state/runs.h"

json_t *ef_dispatch_refusal(const struct ef_error *error)
{
    return json_pack("{s:o}", "error", ef_json_message(error->text));
}

void ef_dispatch_status(const struct ef_services *services, uid_t user, bool outsiders,
                        json_t *status)
{
    const char *faults[] = {services->events_file->fault.text, services->metrics_file->fault.text};
    json_t *warnings = json_array();

    ef_status_fill(services->registry, user, outsiders, status);
    ef_status_add_bindings(services->registry, services->bound, user, status);
    for (size_t i = 0; i < EF_COUNT(faults); i++) {
        if (*faults[i])
            json_array_append_new(warnings, ef_json_message(faults[i]));
    }
    json_object_set_new(status, "unwritten",
                        json_integer((json_int_t)*services->events_file->unwritten));
    json_object_set_new(status, "warnings", warnings);
}

static int fences_of(const struct ef_guard *guard, const struct ef_peer *peer,
                     uint64_t ids[EF_NESTING_MAX], struct ef_error *error)
{
    EF_AUTO(ef_cgroup_close) struct ef_cgroup cgroup = EF_NO_CGROUP;
    int result = ef_peer_cgroup(peer, guard->cgroups, &cgroup, error);

    if (result < 0)
        return result;
    result = ef_fences_around(guard, &cgroup, ids);
    return result < 0 ? ef_fail(error, result, "cannot find the caller's fences: %m") : result;
}

static int check_authority(const struct ef_guard *guard, const struct ef_peer *peer,
                           enum ef_verb verb, struct ef_error *error)
{
    if (verb == EF_VERB_STATUS || verb == EF_VERB_EVENTS || verb == EF_VERB_RUN ||
        verb == EF_VERB_FINISH || verb == EF_VERB_RUNS)
        return 0;
    if (peer->credentials.uid != 0 && verb != EF_VERB_CONTAINER && verb != EF_VERB_UPDATE)
        return ef_fail(error, -EPERM, "only root may %s", ef_verb_name(verb));

    int fences = fences_of(guard, peer, NULL, error);

    if (fences > 0)
        return ef_fail(error, -EPERM, "no process inside a fence may %s, not even root's",
                       verb == EF_VERB_CONTAINER ? "ask for that" : ef_verb_name(verb));
    return fences;
}

static int subscribe(const struct ef_guard *guard, const struct ef_peer *peer,
                     const struct ef_request *request, struct ef_reply *reply,
                     struct ef_error *error)
{
    reply->view = (struct ef_view){.user = peer->credentials.uid, .fence = request->fence};

    int fences = request->enclosing ? fences_of(guard, peer, reply->view.enclosing, error) : 0;

    if (fences < 0)
        return fences;
    reply->view.enclosing_count = fences < EF_NESTING_MAX ? (size_t)fences : EF_NESTING_MAX;
    reply->streams = true;
    reply->follows = request->follow;
    return 0;
}

static int finish(const struct ef_services *services, uid_t user, uint64_t fence,
                  struct ef_reply *reply, struct ef_error *error)
{
    uint64_t violations = 0;

    ef_runs_finish(services->runs, fence, user);
    ef_drain_all(services->drain);

    int result = ef_runs_count_violations(services->runs, fence, user, &violations, error);

    json_object_set_new(reply->answer, "violations", json_integer((json_int_t)violations));
    if (ef_private_is_being_removed(&services->runs->cleanups, fence))
        reply->awaited = fence;
    return result;
}

static int list_runs(const struct ef_services *services, const struct ef_peer *peer, uint64_t only,
                     json_t *answer, struct ef_error *error)
{
    uint64_t around[EF_NESTING_MAX];
    int count = fences_of(services->registry->guard, peer, around, error);

    if (count < 0)
        return count;
    if (count == 0 && only)
        around[count++] = only;
    json_object_set_new(
        answer, "runs",
        ef_run_summaries_list(services->runs, peer->credentials.uid, around,
                              count < EF_NESTING_MAX ? (size_t)count : EF_NESTING_MAX));
    return 0;
}

static int carry_out(const struct ef_services *services, const struct ef_peer *peer,
                     const struct ef_request *request, struct ef_reply *reply,
                     struct ef_error *error)
{
    int result = 0;

    switch (request->verb) {
    case EF_VERB_STATUS:
        ef_dispatch_status(services, peer->credentials.uid, request->outsiders, reply->answer);
        break;
    case EF_VERB_EVENTS:
        return subscribe(services->registry->guard, peer, request, reply, error);
    case EF_VERB_RUN:
        return ef_start_run(services->runs, peer, request, reply->answer, error);
    case EF_VERB_UPDATE:
        return ef_update_run(services->registry, peer->credentials.uid, request, error);
    case EF_VERB_FINISH:
        return finish(services, peer->credentials.uid, request->fence, reply, error);
    case EF_VERB_RUNS:
        return list_runs(services, peer, request->fence, reply->answer, error);
    case EF_VERB_TAG:
        return ef_tags_set(services->registry, request, reply->answer, error);
    case EF_VERB_CONTAINER:
        return ef_containers_fence(services->drain, peer, request, error);
    case EF_VERB_UNTAG:
        result = ef_tags_remove(services->registry, request->fence, error);
        ef_drain_all(services->drain);
        break;
    case EF_VERB_RELOAD:
        return ef_reload(services->registry, services->bound, services->drain, reply->answer,
                         error);
    case EF_VERB_UNLOAD:
    case EF_VERB_COUNT:
        /* Only stop here. `envfence unload` removes the guard itself, once it has the lock. */
        ef_sd.event_exit(services->loop, 0);
        break;
    }
    return result;
}

struct ef_reply ef_dispatch(const struct ef_services *services, const struct ef_peer *peer,
                            const void *bytes, size_t size)
{
    EF_AUTO(ef_request_clear) struct ef_request request = {0};
    struct ef_reply reply = {.answer = json_object()};
    struct ef_error error;
    int result = ef_request_decode(bytes, size, &request, &error);

    if (result == 0)
        result = check_authority(services->registry->guard, peer, request.verb, &error);
    if (result == 0) {
        /* Drain first, so that the answer reflects all that happened before the request. */
        ef_drain_all(services->drain);
        result = carry_out(services, peer, &request, &reply, &error);
    }
    if (result < 0) {
        json_decref(reply.answer);
        reply = (struct ef_reply){.answer = ef_dispatch_refusal(&error)};
        json_object_set_new(reply.answer, "bad_policy",
                            json_boolean(result == -EINVAL && request.verb == EF_VERB_RELOAD));
    }
    return reply;
}
