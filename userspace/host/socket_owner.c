#include "host/socket_owner.h"

#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <string.h>
#include <sys/socket.h>

#include "base/descriptor.h"

/* It asks sock_diag(7), which needs no privilege. */
uint64_t ef_socket_find_cgroup(const struct sockaddr_in *local, const struct sockaddr_in *remote)
{
    const struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } question = {
        {.nlmsg_len = sizeof(question),
         .nlmsg_type = SOCK_DIAG_BY_FAMILY,
         .nlmsg_flags = NLM_F_REQUEST},
        {.sdiag_family = AF_INET,
         .sdiag_protocol = IPPROTO_TCP,
         .idiag_states = ~0U,
         .id = {local->sin_port,
                remote->sin_port,
                {local->sin_addr.s_addr},
                {remote->sin_addr.s_addr},
                .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}},
    };
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
        char attributes[1024];
    } answer;
    EF_CLOSE int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    ssize_t size =
        send(fd, &question, sizeof(question), 0) < 0 ? -1 : recv(fd, &answer, sizeof(answer), 0);
    uint64_t id = 0;

    size -= (ssize_t)(sizeof(answer) - sizeof(answer.attributes));
    /* If the connection has gone, the kernel answers with any socket that listens on that port. */
    if (size < 0 || answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY ||
        answer.body.id.idiag_dport != remote->sin_port)
        return 0;
    for (const struct rtattr *attribute = (const void *)answer.attributes; RTA_OK(attribute, size);
         attribute = RTA_NEXT(attribute, size)) {
        if (attribute->rta_type == INET_DIAG_CGROUP_ID)
            memcpy(&id, RTA_DATA(attribute), sizeof(id));
    }
    return id;
}
