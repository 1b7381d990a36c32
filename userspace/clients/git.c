/* The programs that git calls for a signature and for a log-in. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "clients/call.h"
#include "clients/clients.h"
#include "routes/protocol.h"

#define TEXT_SIZE_MAX 16384

static const char *value_after(char **arguments, const char *option)
{
    for (; arguments[0] && arguments[1]; arguments++) {
        if (strcmp(arguments[0], option) == 0)
            return arguments[1];
    }
    return NULL;
}

/* A test suite may have set GNUPGHOME to keys of its own, which can be read. */
static bool has_own_keys(void)
{
    EF_AUTO(ef_strings_clear) struct ef_strings names = {0};
    const char *home = getenv("GNUPGHOME");
    EF_FREE char *folder = home ? ef_format("%s/private-keys-v1.d", home) : NULL;
    EF_FREE char *first = folder && ef_folder_list(AT_FDCWD, folder, &names) == 0 && names.count > 0
                              ? ef_format("%s/%s", folder, names.items[0])
                              : NULL;
    EF_CLOSE int key = first ? open(first, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;

    return key >= 0;
}

/* git signs with `--status-fd=2 -bsau KEY`. Checking a signature needs no secret. */
int ef_client_gpg(char **arguments)
{
    const char *key = value_after(arguments, "-bsau");
    json_auto_t *call = key && !has_own_keys() ? json_pack("{s:s, s:s, s:s}", "call", "sign",
                                                           "format", "openpgp", "key", key)
                                               : NULL;
    EF_FREE char *reason = NULL;
    int status =
        call ? ef_broker_call(call, EF_CALL_HOST, STDIN_FILENO, STDOUT_FILENO, &reason) : -1;

    return status >= 0 ? status : ef_run_real_program("gpg", arguments, call, EF_CALL_HOST, 2);
}

/* git signs with `-Y sign -n git -f KEY FILE`, and then reads FILE.sig. */
int ef_client_ssh_keygen(char **arguments)
{
    const char *operation = value_after(arguments, "-Y");
    const char *key = value_after(arguments, "-f");
    EF_FREE char *users = ef_path_at_home(".ssh/");
    EF_FREE char *text = NULL;
    size_t count = 0;

    while (arguments[count])
        count++;
    if (key && !(users && strncmp(key, users, strlen(users)) == 0))
        ef_file_read(AT_FDCWD, key, TEXT_SIZE_MAX, &text, NULL);
    if (!operation || strcmp(operation, "sign") != 0 || !key ||
        (text && strstr(text, "PRIVATE KEY")))
        return ef_run_real_program("ssh-keygen", arguments, NULL, NULL, 0);

    json_auto_t *call = json_pack("{s:s, s:s, s:s, s:s*}", "call", "sign", "format", "ssh", "key",
                                  key, "public_key", text);
    EF_FREE char *signature = ef_format("%s.sig", arguments[count - 1]);
    EF_CLOSE int input = open(arguments[count - 1], O_RDONLY | O_CLOEXEC);
    EF_CLOSE int output =
        input < 0 ? -1 : open(signature, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    EF_FREE char *reason = NULL;
    int status = output < 0 ? -1 : ef_broker_call(call, EF_CALL_HOST, input, output, &reason);

    if (status != 0 && output >= 0)
        unlink(signature);
    return status >= 0 ? status
                       : ef_run_real_program("ssh-keygen", arguments, call, EF_CALL_HOST, 255);
}

/* `store` and `erase` do nothing, so no answer of a host's changes the user's real log-in. */
int ef_client_git_credential(char **arguments)
{
    json_auto_t *call = json_pack("{s:s}", "call", "credential");
    EF_FREE char *question = NULL;
    EF_FREE char *reason = NULL;

    if (ef_fd_read(STDIN_FILENO, TEXT_SIZE_MAX, &question, NULL) < 0 || !arguments[1] ||
        strcmp(arguments[1], "get") != 0)
        return 0;
    for (char *rest = question, *line; (line = strsep(&rest, "\n"));) {
        const char *key = strsep(&line, "=");

        if (line && strcmp(key, "call") != 0)
            json_object_set_new(call, key, json_string(line));
    }

    EF_FREE char *host =
        ef_copy(ef_json_string(call, "host"), strcspn(ef_json_string(call, "host"), ":"));

    if (ef_broker_call(call, host, -1, STDOUT_FILENO, &reason) < 0 && reason)
        ef_say("%s", reason);
    return 0;
}
