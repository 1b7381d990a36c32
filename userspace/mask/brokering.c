#include "mask/brokering.h"

#include <fcntl.h>
#include <nettle/base16.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/date.h"
#include "base/descriptor.h"
#include "base/file.h"
#include "base/json.h"
#include "host/cgroup.h"
#include "host/own_files.h"
#include "host/socket_owner.h"
#include "policy/path_pattern.h"
#include "policy/target.h"
#include "routes/credentials.h"
#include "routes/roots.h"
#include "routes/table.h"
#include "routes/variables.h"

#define ROOTS_SLOT (1ULL << 32) /* beyond those of masked files */
#define AUTHORITY_SIZE_MAX (1U << 20)
#define SHORTEST_LIFE 500000000 /* nanoseconds; a broker that ends sooner could not start */

void ef_brokering_clear(struct ef_brokering *brokering)
{
    ef_close(&brokering->listener);
    json_decref(brokering->lasting);
    json_decref(brokering->hosts);
}

/* With a CA of its own among the roots, a tool could pose as a secret's host. */
void ef_brokering_add_rules(const struct ef_masks *masks, const struct ef_policy *policy,
                            struct ef_policy *found)
{
    EF_AUTO(ef_strings_clear) struct ef_strings roots = {0};

    if (!ef_policy_has(policy, EF_KEYWORD_SEND))
        return;
    ef_broker_variables_allow(found);
    if (!masks->survey.is_fenced)
        ef_roots_list(&roots);
    for (size_t i = 0; i < roots.count; i++) {
        EF_FREE char *pattern = ef_path_quote(roots.items[i]);

        if (strncmp(pattern, "/dev/", strlen("/dev/")) != 0)
            ef_policy_add_found(found, EF_KEYWORD_PROTECT, pattern, NULL);
    }
}

/* A granted variable is its holders' alone, unless it is granted for an MCP server. A denied one is
 * nobody's. */
static bool is_for_tools(const struct ef_policy *policy, const char *name)
{
    for (const struct ef_rule *rule = policy->rules; rule < policy->rules + policy->rule_count;
         rule++) {
        if ((rule->keyword == EF_KEYWORD_DENY || ef_keyword_is_grant(rule->keyword)) &&
            rule->variable.name && strcmp(rule->variable.name, name) == 0 &&
            strcmp(rule->file, EF_WITHHELD_FILE) != 0 && strcmp(rule->file, EF_FOUND_FILE) != 0)
            return false;
    }
    return true;
}

/* Files come first, so that a token which was renewed in a profile outranks the variable. */
static json_t *make_table(struct ef_masks *masks)
{
    const struct ef_secret_search *search = &masks->survey.search;
    json_auto_t *credentials = json_array();

    for (size_t i = 0; i < masks->count; i++)
        json_array_extend(credentials, masks->files[i].credentials);
    for (size_t i = 0; i < search->variable_count; i++) {
        json_auto_t *more = ef_credentials_of_variable(ef_masks_key(masks), &search->variables[i]);

        if (is_for_tools(&masks->image->policy, search->variables[i].name))
            json_array_extend(credentials, more);
    }
    masks->has_new_credentials = false;
    return ef_route_table_make(&masks->image->policy, credentials);
}

/* Its descriptors 0 and 1 are the two given, and it has no other. */
static pid_t start_program(int program, char *const *arguments, int input, int output)
{
    pid_t child = fork();
    sigset_t none;

    if (child != 0)
        return child;

    const int fds[] = {fcntl(input, F_DUPFD, 3), fcntl(output, F_DUPFD, 3),
                       open("/dev/null", O_WRONLY)};

    program = fcntl(program, F_DUPFD_CLOEXEC, 3);
    dup2(fds[2], STDERR_FILENO);
    dup2(fds[1], STDOUT_FILENO);
    dup2(fds[0], STDIN_FILENO);
    ef_close_all_but(STDERR_FILENO + 1, &program, 1);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    fexecve(program, arguments, environ);
    _exit(EXIT_FAILURE);
}

/* `earlier` is the CA whose name and key are to be kept, or "". */
static int make_authority(const json_t *hosts, const char *earlier, char **pem,
                          struct ef_error *error)
{
    EF_AUTO(ef_strings_clear) struct ef_strings arguments = {0};
    EF_CLOSE int input = memfd_create("authority", MFD_CLOEXEC);
    const json_t *host = NULL;
    struct ef_target target;
    size_t index = 0;
    int ends[2];

    ef_strings_add(&arguments, "envfence-authority");
    json_array_foreach (hosts, index, host) {
        if (!ef_target_parse(json_string_value(host), &target) && !target.is_plain)
            ef_strings_add_once(&arguments, target.host + strspn(target.host, "*."));
    }
    if (ef_fd_write(input, earlier, strlen(earlier)) < 0 || lseek(input, 0, SEEK_SET) < 0)
        return ef_fail(error, -EIO, "cannot hand over the CA");

    EF_CLOSE int program = ef_own_program_open(arguments.items[0], error);

    if (program < 0 || pipe2(ends, O_CLOEXEC) < 0)
        return program < 0 ? program : ef_fail(error, -errno, "cannot make a pipe: %m");

    EF_CLOSE int from_child = ends[0];
    pid_t child = start_program(program, arguments.items, input, ends[1]);

    close(ends[1]);
    ef_fd_read(from_child, AUTHORITY_SIZE_MAX, pem, NULL);
    if (child > 0)
        waitpid(child, NULL, 0);
    return *pem && strstr(*pem, "END PRIVATE KEY")
               ? 0
               : ef_fail(error, -EIO, "%s made no CA", arguments.items[0]);
}

static int start_listening(struct ef_brokering *brokering, unsigned *port, struct ef_error *error)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    EF_CLOSE int program = ef_own_program_open("envfence-broker", error);
    EF_CLOSE int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (program < 0)
        return program;
    if (bind(listener, (struct sockaddr *)&address, sizeof(address)) < 0 ||
        listen(listener, SOMAXCONN) < 0 ||
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof(address)}) < 0)
        return ef_fail(error, -errno, "cannot listen on the loopback: %m");
    if (ef_socket_find_cgroup(&address, &(struct sockaddr_in){0}) == 0)
        return ef_fail(error, -ENOSYS,
                       "the kernel lacks its module tcp_diag, which tells whose a connection is");
    *port = ntohs(address.sin_port);
    brokering->listener = ef_take_fd(&listener);
    return 0;
}

static bool has_at_home(const char *relative)
{
    EF_FREE char *path = ef_path_at_home(relative);

    return path && access(path, F_OK) == 0;
}

static bool serves_applications(const json_t *table)
{
    const json_t *credential = NULL;
    size_t index = 0;

    json_array_foreach (json_object_get(table, "credentials"), index, credential) {
        if (json_array_size(json_object_get(credential, "targets")) > 0 ||
            (json_is_true(json_object_get(credential, "is_projects")) &&
             json_array_size(json_object_get(credential, "routes")) > 0))
            return true;
    }
    return false;
}

/* Whether a `send` line that the user allows later could name one of these secrets. */
static bool may_be_sent_later(const json_t *table)
{
    const json_t *credential = NULL;
    size_t index = 0;

    json_array_foreach (json_object_get(table, "credentials"), index, credential) {
        if (json_is_true(json_object_get(credential, "is_in_use")) &&
            *ef_json_string(credential, "name"))
            return true;
    }
    return false;
}

static bool has_any(const json_t *hosts, const char *scheme)
{
    const json_t *host = NULL;
    size_t index = 0;

    json_array_foreach (hosts, index, host) {
        if (strncmp(json_string_value(host), scheme, strlen(scheme)) == 0)
            return true;
    }
    return false;
}

static struct ef_offer make_offer(const struct ef_policy *policy, const json_t *table)
{
    bool serves_git = ef_policy_sends(policy, "@git");

    return (struct ef_offer){
        .hosts = json_object_get(table, "hosts"),
        .is_for_applications = serves_applications(table),
        .has_git_helper = serves_git && ef_git_has_helper(false),
        .has_ssh = (serves_git || ef_policy_sends(policy, "@ssh")) &&
                   (getenv("SSH_AUTH_SOCK") || has_at_home(".ssh")),
        .has_gnupg = serves_git && (getenv("GNUPGHOME") || has_at_home(".gnupg/private-keys-v1.d")),
    };
}

static json_t *describe_lasting(struct ef_masks *masks, pid_t command, const char *authority,
                                const struct ef_strings *roots, bool needs_key)
{
    EF_AUTO(ef_cgroup_close) struct ef_cgroup cgroup = EF_NO_CGROUP;
    EF_CLOSE int mount = ef_cgroup_open_mount(&(struct ef_error){0});
    char key[2 * sizeof(masks->key) + 1] = "";

    ef_cgroup_open_of(mount, command, &cgroup);
    if (needs_key)
        base16_encode_update(key, sizeof(masks->key), ef_masks_key(masks)->bytes);
    return json_pack("{s:I, s:o, s:s*, s:o, s:s, s:b}", "fence", (json_int_t)masks->fence, "cgroup",
                     ef_json_text(cgroup.path ? cgroup.path : ""), "authority", authority, "roots",
                     ef_json_texts(roots->items), "key", key, "takes_allow",
                     masks->survey.judges_values);
}

static char *publish_roots(struct ef_masks *masks, const struct ef_strings *roots,
                           const char *authority, bool with_system)
{
    EF_FREE char *text = authority ? ef_roots_join(roots, authority, with_system) : NULL;

    return text ? ef_mounter_publish(&masks->mounter, ROOTS_SLOT + with_system, text) : NULL;
}

int ef_brokering_open(struct ef_brokering *brokering, pid_t command, json_t **variables,
                      struct ef_error *error)
{
    struct ef_masks *masks = brokering->masks;

    if (!ef_policy_has(&masks->image->policy, EF_KEYWORD_SEND))
        return 0;

    EF_AUTO(ef_strings_clear) struct ef_strings roots = {0};
    EF_FREE char *authority = NULL;
    json_auto_t *table = make_table(masks);
    struct ef_offer offer = make_offer(&masks->image->policy, table);

    bool needs_authority =
        has_any(offer.hosts, "https:") ||
        (masks->survey.judges_values && masks->mounter.socket >= 0 && may_be_sent_later(table));

    offer.has_proxy = needs_authority || json_array_size(offer.hosts) > 0;
    if (!offer.has_proxy && !offer.has_ssh && !offer.has_gnupg)
        return 0;
    if (needs_authority && make_authority(offer.hosts, "", &authority, error) < 0)
        return -EIO;
    ef_roots_list(&roots);

    EF_FREE char *all_roots = publish_roots(masks, &roots, authority, true);
    EF_FREE char *extra_roots = publish_roots(masks, &roots, authority, false);

    if (authority && (!all_roots || !extra_roots))
        return ef_fail(error, -EIO,
                       "its CA cannot be put where tools read it, which takes envfence-mask; see "
                       "`envfence doctor`");
    if (start_listening(brokering, &offer.port, error) < 0)
        return -EIO;
    offer.roots = all_roots;
    offer.extra_roots = extra_roots;
    brokering->hosts = json_incref(json_object_get(table, "hosts"));
    brokering->lasting = describe_lasting(masks, command, authority, &roots, offer.has_git_helper);
    brokering->has_plain_proxy = has_any(offer.hosts, "http:");
    brokering->has_ssh = offer.has_ssh;
    *variables = ef_broker_variables_make(masks->image, &offer);
    return 0;
}

/*
 * The CA keeps its name and its key, so a program that has read the old certificate goes on
 * trusting the broker for the old hosts.
 */
static bool widen_authority(struct ef_brokering *brokering, const json_t *hosts)
{
    EF_AUTO(ef_strings_clear) struct ef_strings roots = {0};
    const char *earlier = ef_json_string(brokering->lasting, "authority");
    EF_FREE char *authority = NULL;

    if (!*earlier || make_authority(hosts, earlier, &authority, &(struct ef_error){0}) < 0)
        return false;
    ef_json_read_texts(json_object_get(brokering->lasting, "roots"), &roots);

    EF_FREE char *all_roots = publish_roots(brokering->masks, &roots, authority, true);
    EF_FREE char *extra_roots = publish_roots(brokering->masks, &roots, authority, false);

    return all_roots && extra_roots;
}

static bool lists(const json_t *list, const json_t *wanted)
{
    const json_t *item = NULL;
    size_t index = 0;

    json_array_foreach (list, index, item) {
        if (json_equal(item, wanted))
            return true;
    }
    return false;
}

void ef_brokering_extend(struct ef_brokering *brokering)
{
    json_auto_t *table = make_table(brokering->masks);
    json_t *hosts = json_object_get(table, "hosts");
    json_auto_t *added = json_array();
    json_t *host = NULL;
    size_t index = 0;

    json_array_foreach (hosts, index, host) {
        if (!lists(brokering->hosts, host))
            json_array_append(added, host);
    }
    brokering->masks->has_new_credentials = true;
    brokering->lacks_hosts =
        (has_any(added, "http:") && !brokering->has_plain_proxy) ||
        (ef_policy_sends(&brokering->masks->image->policy, "@ssh") && !brokering->has_ssh);
    if (has_any(added, "https:") && !widen_authority(brokering, hosts)) {
        brokering->lacks_hosts = true;
        return;
    }
    json_decref(brokering->hosts);
    brokering->hosts = json_incref(hosts);
}

struct pollfd ef_brokering_wait(const struct ef_brokering *brokering)
{
    return (struct pollfd){.fd = brokering->channel >= 0 ? brokering->channel : brokering->listener,
                           .events = POLLIN};
}

/* A client would wait for ever on a broker that cannot start, so it is turned away then. */
static void stop_broker(struct ef_brokering *brokering)
{
    struct pollfd waiting = {.fd = brokering->listener, .events = POLLIN};

    ef_close(&brokering->channel);
    if (brokering->broker > 0 && kill(brokering->broker, SIGKILL) == 0)
        waitpid(brokering->broker, NULL, 0);
    if (ef_clock_nanoseconds(CLOCK_MONOTONIC) - brokering->started < SHORTEST_LIFE &&
        poll(&waiting, 1, 0) > 0)
        close(accept(brokering->listener, NULL, NULL));
}

static void start_broker(struct ef_brokering *brokering)
{
    EF_CLOSE int program = ef_own_program_open("envfence-broker", &(struct ef_error){0});
    int ends[2];

    brokering->started = ef_clock_nanoseconds(CLOCK_MONOTONIC);
    brokering->broker = -1;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return;
    /* A tool may stop the broker, and must not stop the watcher by that. */
    setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = 10},
               sizeof(struct timeval));
    brokering->broker =
        start_program(program, (char *[]){"envfence-broker", NULL}, ends[1], brokering->listener);
    brokering->channel = ends[0];
    close(ends[1]);
    brokering->masks->has_new_credentials = true;
}

void ef_brokering_attend(struct ef_brokering *brokering, bool has_woken)
{
    if (has_woken && brokering->channel >= 0)
        stop_broker(brokering);
    else if (has_woken)
        start_broker(brokering);
    if (brokering->channel < 0 || !brokering->masks->has_new_credentials)
        return;

    json_auto_t *settings = make_table(brokering->masks);

    json_object_update(settings, brokering->lasting);
    json_object_set(settings, "hosts", brokering->hosts);

    EF_FREE char *line = ef_json_line(settings);

    if (ef_fd_write(brokering->channel, line, strlen(line)) < 0)
        stop_broker(brokering);
}
