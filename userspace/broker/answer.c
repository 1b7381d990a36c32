#include "broker/answer.h"

#include <string.h>

#include "base/escape.h"
#include "base/json.h"
#include "broker/settings.h"
#include "host/query.h"

void ef_answer_send(const struct ef_client_connection *client, int status, const char *accept,
                    const char *sentence)
{
    EF_FREE char *shown = ef_escape_text(sentence);
    EF_FREE char *text = ef_format("envfence: %s", shown);
    json_auto_t *object = json_pack("{s:s, s:s}", "message", text, "error", text);
    bool is_json = accept && (strstr(accept, "json") || strstr(accept, "vnd.github"));
    EF_FREE char *body = is_json ? ef_json_line(object) : ef_format("%s\n", text);
    EF_FREE char *answer =
        ef_format("HTTP/1.1 %d %s\r\nContent-Type: %s; charset=utf-8\r\nContent-Length: %zu\r\n"
                  "Connection: close\r\n\r\n%s",
                  status, text, is_json ? "application/json" : "text/plain", strlen(body), body);

    ef_client_write_text(client, answer);
}

void ef_answer_report(const char *sentence)
{
    json_auto_t *settings = ef_settings_get();

    ef_query_mask((uint64_t)ef_json_number(settings, "fence"), EF_MASK_REPORT, 0, (long)sentence);
}
