#include "host/kernel.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/memory.h"

static char *read_line(const char *path)
{
    char *text = NULL;

    if (ef_file_read(AT_FDCWD, path, 4096, &text, NULL) < 0)
        return NULL;
    text[strcspn(text, "\n")] = '\0';
    return text;
}

bool ef_host_kernel_at_least(unsigned major, unsigned minor, unsigned patch)
{
    const unsigned long wanted[] = {major, minor, patch};
    struct utsname names;

    if (uname(&names) < 0)
        return false;

    /* Debian's release says 6.1.0 for every 6.1; the true number is in the version text. */
    char *debian = strstr(names.version, "Debian ");
    char *at = debian ? debian + strlen("Debian ") : names.release;

    for (size_t i = 0; i < EF_COUNT(wanted); i++) {
        unsigned long part = strtoul(at, &at, 10);

        if (part != wanted[i])
            return part > wanted[i];
        at += *at == '.';
    }
    return true;
}

enum ef_preemption ef_host_preemption(void)
{
    struct utsname names = {0};

    uname(&names);
    if (strstr(names.version, "PREEMPT_RT"))
        return EF_PREEMPTION_REAL_TIME;
    return strstr(names.version, "PREEMPT") ? EF_PREEMPTION_POSSIBLE : EF_PREEMPTION_NEVER;
}

char *ef_host_lsms(void)
{
    return read_line("/sys/kernel/security/lsm");
}

bool ef_lsm_list_has(const char *list, const char *name)
{
    EF_FREE char *names = ef_format(",%s,", list);
    EF_FREE char *wanted = ef_format(",%s,", name);

    return strstr(names, wanted) != NULL;
}

enum ef_presence ef_host_bpf_lsm(void)
{
    EF_FREE char *lsms = ef_host_lsms();

    if (!lsms)
        return EF_UNKNOWN;
    return ef_lsm_list_has(lsms, "bpf") ? EF_PRESENT : EF_ABSENT;
}

char *ef_host_lockdown(void)
{
    EF_FREE char *levels = read_line("/sys/kernel/security/lockdown");
    const char *chosen = levels ? strchr(levels, '[') : NULL;

    return chosen ? ef_copy(chosen + 1, strcspn(chosen + 1, "]")) : NULL;
}

bool ef_host_is_locked_down(void)
{
    EF_FREE char *level = ef_host_lockdown();

    return level && strcmp(level, "none") != 0;
}
