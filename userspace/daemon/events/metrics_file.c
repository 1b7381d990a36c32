#include "daemon/events/metrics_file.h"

#include <stdlib.h>

#include "base/file.h"
#include "control/status_text.h"

/*
 * The file is also rewritten this often, since skipped checks and unbound cgroups make no wake-up.
 */
#define REFRESH (15 * EF_SECOND)

static void write_status(struct ef_metrics_file *file, const json_t *status)
{
    EF_FREE char *text = NULL;
    size_t size = 0;
    FILE *out = ef_open_memstream(&text, &size);

    ef_metrics_print(out, status);
    fclose(out);

    int result = ef_file_replace(file->path, 0644, text, size);

    if (result == 0 && file->fault.text[0]) {
        ef_say("the metrics file is being written again");
        file->fault.text[0] = '\0';
    } else if (result < 0 && !file->fault.text[0]) {
        errno = -result;
        ef_error_set(&file->fault, "cannot write the metrics file %s: %m", file->path);
        ef_say("warning: %s; it will be tried again", file->fault.text);
    }
}

void ef_metrics_file_write(struct ef_metrics_file *file)
{
    if (!file->path)
        return;

    json_auto_t *status = json_object();

    file->fill_status(file->context, status);
    write_status(file, status);
    ef_timer_arm(&file->timer, REFRESH);
}

static void on_timer(void *file)
{
    ef_metrics_file_write(file);
}

void ef_metrics_file_open(struct ef_metrics_file *file, struct sd_event *loop, const char *path,
                          void (*fill_status)(void *context, json_t *status), void *context)
{
    *file = (struct ef_metrics_file){.path = path,
                                     .fill_status = fill_status,
                                     .context = context,
                                     .timer = {.loop = loop, .expired = on_timer, .context = file}};
}

void ef_metrics_file_note_change(struct ef_metrics_file *file)
{
    if (file->path)
        ef_timer_arm(&file->timer, EF_SECOND);
}

void ef_metrics_file_close(struct ef_metrics_file *file)
{
    json_auto_t *down = json_object();

    if (file->path)
        write_status(file, down);
    ef_timer_close(&file->timer);
}
