#include "broker/calls.h"

#include <string.h>

#include "base/json.h"
#include "broker/answer.h"
#include "broker/git_helpers.h"
#include "broker/programs.h"
#include "broker/signing.h"
#include "broker/ssh.h"

void ef_call_serve(struct ef_client_connection *client, const json_t *settings)
{
    /* Each accepts the call and answers it, or else returns a sentence that declines it. */
    static const struct {
        const char *name;
        char *(*serve)(struct ef_client_connection *client, const json_t *settings,
                       const json_t *call);
    } servers[] = {
        {"ssh", ef_ssh_serve}, {"sign", ef_signing_serve}, {"credential", ef_git_helpers_serve}};
    struct ef_frame frame;
    json_auto_t *call = ef_frame_receive(client, &frame) && frame.channel == EF_CHANNEL_CALL
                            ? json_loadb(frame.bytes, frame.size, JSON_REJECT_DUPLICATES, NULL)
                            : NULL;

    for (size_t i = 0; i < EF_COUNT(servers); i++) {
        EF_FREE char *sentence = strcmp(ef_json_string(call, "call"), servers[i].name) == 0
                                     ? servers[i].serve(client, settings, call)
                                     : NULL;

        if (sentence && json_is_true(json_object_get(call, "report")))
            ef_answer_report(sentence);
        if (sentence)
            ef_frame_send(client, EF_CHANNEL_DECLINED, sentence, strlen(sentence));
    }
}
