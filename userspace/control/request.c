#include "control/request.h"

#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "base/text.h"

const char *ef_verb_name(enum ef_verb verb)
{
    static const char *const names[] = {"status", "events", "run",    "finish",    "runs",  "tag",
                                        "untag",  "reload", "unload", "container", "update"};
    _Static_assert(EF_COUNT(names) == EF_VERB_COUNT, "one for each verb");

    return names[verb];
}

int ef_request_size(const struct ef_request_header *header, size_t *size, struct ef_error *error)
{
    if (header->protocol != EF_PROTOCOL)
        return ef_fail(error, -EPROTO, "the request is not in this daemon's protocol");
    if (header->json_size > EF_CONTAINER_JSON_MAX || header->image_size > EF_IMAGE_SIZE_MAX)
        return ef_fail(error, -EMSGSIZE, "the request is too large");
    *size = sizeof(*header) + header->json_size + header->image_size;
    return 0;
}

static int decode_policies(const json_t *list, struct ef_strings *policies)
{
    size_t index = 0;
    const json_t *item = NULL;

    if (list && !json_is_array(list))
        return -EINVAL;
    json_array_foreach (list, index, item) {
        EF_FREE char *policy = json_is_string(item) ? ef_unescape(json_string_value(item)) : NULL;

        if (!policy || !*policy)
            return -EINVAL;
        ef_strings_add(policies, policy);
    }
    return 0;
}

/*
 * Refuses a summary with unprintable text, because `status` and `why` print it for other processes.
 * JSON writes a control character as an escape, and any other character as it is, so both are
 * checked.
 */
static int decode_summary(const json_t *summary, char **text)
{
    *text = json_is_object(summary) ? json_dumps(summary, JSON_COMPACT) : NULL;
    if (!*text || !ef_text_is_printable(*text, strlen(*text)))
        return -EINVAL;
    for (const char *at = *text; (at = strchr(at, '\\')); at += 2) {
        if (!strchr("\\\"", at[1]))
            return -EINVAL;
    }
    return 0;
}

static int decode_fields(json_t *fields, struct ef_request *request, const char **mode)
{
    const char *verb = NULL;
    json_int_t fence = 0;
    json_t *policies = NULL;
    json_t *summary = NULL;
    json_t *container = NULL;
    int follow = false;
    int enclosing = false;
    int outsiders = false;

    if (json_unpack(fields, "{s:s, s?I, s?b, s?b, s?b, s?s, s?o, s?o, s?i, s?o !}", "verb", &verb,
                    "fence", &fence, "follow", &follow, "enclosing", &enclosing, "outsiders",
                    &outsiders, "mode", mode, "policies", &policies, "briefing", &summary, "pid",
                    &request->pid, "container", &container) < 0 ||
        (container &&
         ef_container_read(container, &request->container, &(struct ef_error){0}) < 0) ||
        (summary && decode_summary(summary, &request->summary) < 0))
        return -EINVAL;
    request->fence = (uint64_t)fence;
    request->follow = follow;
    request->enclosing = enclosing;
    request->outsiders = outsiders;
    for (request->verb = 0; request->verb < EF_VERB_COUNT; request->verb++) {
        if (strcmp(verb, ef_verb_name(request->verb)) == 0)
            return decode_policies(policies, &request->policies);
    }
    return -EINVAL;
}

static bool has_image(enum ef_verb verb)
{
    return verb == EF_VERB_RUN || verb == EF_VERB_TAG || verb == EF_VERB_UPDATE;
}

int ef_request_decode(const void *bytes, size_t size, struct ef_request *request,
                      struct ef_error *error)
{
    struct ef_request_header header;
    size_t expected = 0;

    *request = (struct ef_request){0};
    if (size < sizeof(header))
        return ef_fail(error, -EBADMSG, "the request is truncated");
    memcpy(&header, bytes, sizeof(header));

    int result = ef_request_size(&header, &expected, error);

    if (result < 0)
        return result;
    if (size != expected)
        return ef_fail(error, -EBADMSG, "the request is not as long as its header says");

    const char *text = (const char *)bytes + sizeof(header);
    json_auto_t *fields = json_loadb(text, header.json_size, JSON_REJECT_DUPLICATES, NULL);
    const char *mode = NULL;

    if (!fields || decode_fields(fields, request, &mode) < 0 ||
        (header.image_size > 0) != has_image(request->verb) ||
        (request->container.json && request->pid > 0) != (request->verb == EF_VERB_CONTAINER))
        return ef_fail(error, -EBADMSG, "the request is malformed");
    if (header.json_size > EF_REQUEST_JSON_MAX && request->verb != EF_VERB_CONTAINER)
        return ef_fail(error, -EMSGSIZE, "the request is too large");
    if (header.image_size == 0)
        return 0;

    request->image_bytes = text + header.json_size;
    request->image_size = header.image_size;
    result = ef_image_decode(request->image_bytes, request->image_size, &request->image, error);
    if (result < 0)
        return result;
    request->mode = request->image.policy.mode;
    if (mode && ef_mode_parse(mode, &request->mode) < 0)
        return ef_fail(error, -EBADMSG, "the request names an unknown mode");
    return 0;
}

void ef_request_clear(struct ef_request *request)
{
    ef_strings_clear(&request->policies);
    free(request->summary);
    ef_container_clear(&request->container);
    ef_image_clear(&request->image);
}
