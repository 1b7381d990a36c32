#include "broker/signing.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/file.h"
#include "base/json.h"
#include "broker/answer.h"
#include "broker/programs.h"
#include "broker/ssh.h"

#define OBJECT_SIZE_MAX (16U << 20)

/* Such a signature fits no release's file, no mail and no log-in. */
static bool is_git_object(const char *text)
{
    bool is_commit = strncmp(text, "tree ", strlen("tree ")) == 0;

    if (!is_commit && strncmp(text, "object ", strlen("object ")) != 0)
        return false;

    const char *id = strchr(text, ' ') + 1;
    size_t digits = strspn(id, "0123456789abcdef");
    const char *end = strstr(text, "\n\n");
    const char *signer = strstr(text, is_commit ? "\ncommitter " : "\ntagger ");

    return (digits == 40 || digits == 64) && id[digits] == '\n' && signer && end && signer < end;
}

/* Returns a descriptor at its start, or -1 if it is no commit or tag. */
static int receive_object(struct ef_client_connection *client)
{
    EF_CLOSE int file = memfd_create("object", MFD_CLOEXEC);
    EF_FREE char *text = NULL;
    struct ef_frame frame;
    size_t size = 0;

    do {
        if (!ef_frame_receive(client, &frame) || size > OBJECT_SIZE_MAX ||
            ef_fd_write(file, frame.bytes, frame.size) < 0)
            return -1;
        size += frame.size;
    } while (frame.size > 0);
    if (lseek(file, 0, SEEK_SET) < 0 || ef_fd_read(file, size, &text, NULL) < 0 ||
        !is_git_object(text) || lseek(file, 0, SEEK_SET) < 0)
        return -1;
    return ef_take_fd(&file);
}

static void refuse(const struct ef_client_connection *client)
{
    static const char sentence[] =
        "The keys sign only git's commits and tags. Sign anything else outside the fence.";
    EF_FREE char *line = ef_format("envfence: %s\n", sentence);

    ef_answer_report(sentence);
    ef_frame_send(client, EF_CHANNEL_ERROR, line, strlen(line));
    ef_frame_send(client, EF_CHANNEL_STATUS, "\2", 1);
}

/* Given a public key, ssh-keygen has the agent sign. */
char *ef_signing_serve(struct ef_client_connection *client, const json_t *settings,
                       const json_t *call)
{
    bool is_ssh = strcmp(ef_json_string(call, "format"), "ssh") == 0;
    const char *public_key = ef_json_string(call, "public_key");
    EF_FREE char *key = is_ssh ? ef_ssh_find_key(ef_json_string(call, "key"))
                               : ef_format("--local-user=%s", ef_json_string(call, "key"));
    EF_CLOSE int key_file = memfd_create("public key", MFD_CLOEXEC);

    (void)settings;
    if (!key && (!*public_key || strstr(public_key, "PRIVATE") ||
                 ef_fd_write(key_file, public_key, strlen(public_key)) < 0))
        return ef_strdup("The broker signs only with a key in ~/.ssh or in ssh-agent.");
    if (!ef_frame_send(client, EF_CHANNEL_ACCEPTED, "", 0))
        return NULL;

    EF_CLOSE int object = receive_object(client);
    char *const gpg[] = {"gpg", "--no-tty", "--status-fd=2", "--armor", "--detach-sign", key, NULL};
    char *const ssh_keygen[] = {
        "ssh-keygen", "-q", "-Y", "sign", "-n", "git", "-f", key ? key : "/proc/self/fd/3", NULL};

    if (object < 0)
        refuse(client);
    else
        ef_program_relay(client, is_ssh ? ssh_keygen : gpg, NULL, object, key_file);
    return NULL;
}
