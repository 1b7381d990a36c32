#include "daemon/state/fence_records.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/json.h"
#include "control/request.h"

#define CONTAINERS EF_RUN_FOLDER "/containers"
#define TAGS EF_RUN_FOLDER "/tags"

static int write_record(const char *folder, const char *file, const char *text,
                        struct ef_error *error)
{
    int result = ef_folder_make(folder, 0700);

    if (result == 0)
        result = ef_file_replace(file, 0600, text, strlen(text));
    return result < 0 ? ef_fail(error, result, "cannot write %s: %m", file) : 0;
}

static char *container_file(uint64_t fence)
{
    return ef_format(CONTAINERS "/%" PRIu64, fence);
}

int ef_container_record_write(uint64_t fence, const struct ef_container *container,
                              struct ef_error *error)
{
    EF_FREE char *file = container_file(fence);
    EF_FREE char *line = ef_json_line(container->json);

    return write_record(CONTAINERS, file, line, error);
}

int ef_container_record_read(uint64_t fence, struct ef_container *container, struct ef_error *error)
{
    EF_FREE char *file = container_file(fence);
    json_auto_t *object = json_load_file(file, 0, NULL);

    if (!object)
        return ef_fail(error, -ENODATA, "there is no record of what the container asked for");
    return ef_container_read(object, container, error);
}

void ef_container_record_remove(uint64_t fence)
{
    EF_FREE char *file = container_file(fence);

    unlink(file);
}

char *ef_tag_record_path(uint64_t fence)
{
    return ef_format(TAGS "/%" PRIu64, fence);
}

char *ef_tag_record_format(const struct ef_strings *policies)
{
    EF_AUTO(ef_strings_clear) struct ef_strings lines = {0};

    for (size_t i = 0; i < policies->count; i++) {
        EF_FREE char *line = ef_escape_text(policies->items[i]);

        ef_strings_add(&lines, line);
    }
    return ef_strings_join(&lines, "\n");
}

int ef_tag_record_write(const char *file, const struct ef_strings *policies, struct ef_error *error)
{
    EF_FREE char *text = ef_tag_record_format(policies);

    return write_record(TAGS, file, text, error);
}

int ef_tag_record_read(uint64_t fence, struct ef_strings *policies)
{
    EF_FREE char *file = ef_tag_record_path(fence);
    EF_FREE char *text = NULL;
    int result = ef_file_read(AT_FDCWD, file, EF_REQUEST_JSON_MAX, &text, NULL);
    char *rest = text;

    for (const char *line; (line = strsep(&rest, "\n")) && *line;) {
        EF_FREE char *policy = ef_unescape(line);

        if (!policy)
            return -EBADMSG;
        ef_strings_add(policies, policy);
    }
    return result == 0 && policies->count == 0 ? -ENODATA : result;
}

void ef_tag_record_remove(uint64_t fence)
{
    EF_FREE char *file = ef_tag_record_path(fence);

    unlink(file);
}
