/*
 * agree CGROUP POLICIES EXECS
 *
 * Holds the kernel to the plain evaluator of tests/unit/reference.h. It tags the cgroup with one
 * random policy after another, and has an outsider and an insider there each try EXECS execs with
 * random environments. The program that they start is this one, which compares the entries that
 * arrive with those that should. Prints how many execs ran whole, ran stripped, and were refused.
 */
#include "support.h"

#include <spawn.h>
#include <sys/socket.h>

#include "../unit/cases.h"

#define ENTRIES_MAX 3
#define POLICY_FILE "./random.policy"

enum outcome {
    RAN,
    STRIPPED,
    REFUSED,
    WRONG,
    OUTCOMES,
};

struct round {
    struct model_policy policy;
    uint64_t seed;
    int execs;
};

static char self[MODEL_TEXT_MAX - 1];

static int compare_arrivals(char **expected)
{
    for (char **entry = environ; *entry; entry++) {
        if (model_ignores(*entry))
            continue;
        if (!*expected || !is(*expected++, *entry))
            return EXIT_FAILURE;
    }
    return *expected ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* Also lists the entries that should arrive. */
static enum outcome predict(const struct model_policy *policy, bool insider, char **entries,
                            char **arrivals)
{
    struct model_exec exec = {.insider = insider};
    enum outcome outcome = RAN;

    /* The insider holds no name, so only the outsider can entitle a listed program. */
    for (size_t i = 0; i < policy->count; i++)
        exec.entitled[i] = !insider && policy->rules[i].keyword > GRANT &&
                           model_glob(policy->rules[i].value, self);
    for (char **entry = entries; *entry; entry++) {
        struct model_verdict verdict = model_judge(policy, &exec, *entry);

        if (!verdict.passes)
            outcome = policy->strips ? STRIPPED : REFUSED;
        else if (verdict.step != 0)
            *arrivals++ = *entry;
    }
    for (size_t i = 0; i < policy->count; i++) {
        if (policy->rules[i].keyword == REQUIRE &&
            model_lacks(policy, &exec, policy->rules[i].name, entries))
            outcome = REFUSED;
    }
    return outcome;
}

static enum outcome try_exec(struct round *round, bool insider)
{
    char texts[ENTRIES_MAX][MODEL_TEXT_MAX];
    char *entries[ENTRIES_MAX + 1] = {NULL};
    char *arguments[2 + ENTRIES_MAX + 1] = {self, "--expect"};
    pid_t child;

    for (size_t i = 1 + roll(&round->seed, ENTRIES_MAX); i-- > 0;) {
        entries[i] = texts[i];
        roll_entry(&round->seed, &round->policy, entries[i]);
    }

    enum outcome expected = predict(&round->policy, insider, entries, arguments + 2);
    int error = posix_spawn(&child, self, NULL, NULL, arguments, entries);
    int status = error ? 0 : wait_for(child);

    if (error == (expected == REFUSED ? EPERM : 0) && status == 0)
        return expected;
    fprintf(stderr, "%s: expected outcome %d, got errno %d and status %d, with",
            insider ? "insider" : "outsider", expected, error, status);
    for (char **entry = entries; *entry; entry++)
        fprintf(stderr, " [%s]", *entry);
    fputc('\n', stderr);
    return WRONG;
}

/* A process record outlasts a swap of the policy, so one worker of each kind serves every round. */
static int work(bool insider)
{
    struct round round;

    MUST(write(STDIN_FILENO, "", 1));
    while (MUST(read(STDIN_FILENO, &round, sizeof(round))) > 0) {
        int counts[OUTCOMES] = {0};

        for (int i = 0; i < round.execs && counts[WRONG] == 0; i++)
            counts[try_exec(&round, insider)]++;
        MUST(write(STDIN_FILENO, counts, sizeof(counts)));
    }
    return EXIT_SUCCESS;
}

static int start_worker(const char *cgroup, bool insider)
{
    int ends[2];

    MUST(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends));
    if (MUST(fork()) == 0) {
        MUST(dup2(ends[1], STDIN_FILENO));
        closefrom(STDERR_FILENO + 1);
        join_cgroup(cgroup);
        if (insider)
            MUST(execve(self, (char *[]){self, "--insider", NULL}, (char *[]){NULL}));
        exit(work(false));
    }
    close(ends[1]);
    if (read(ends[0], &(char){0}, 1) != 1)
        errx(EXIT_BROKEN, "a worker did not start");
    return ends[0];
}

static void tag(char *cgroup, const struct model_policy *policy)
{
    char *command[] = {"envfence", "tag", cgroup, "-p", POLICY_FILE, NULL};
    FILE *file = fopen(POLICY_FILE, "we");
    pid_t child;

    if (!file)
        err(EXIT_BROKEN, POLICY_FILE);
    write_policy(file, policy);
    MUST(fclose(file));
    if (posix_spawnp(&child, *command, NULL, NULL, command, environ) != 0 || wait_for(child) != 0)
        errx(EXIT_BROKEN, "envfence tag failed");
}

static void play(int worker, const struct round *round, int *totals)
{
    int counts[OUTCOMES];

    MUST(write(worker, round, sizeof(*round)));
    if (read(worker, counts, sizeof(counts)) != sizeof(counts))
        errx(EXIT_BROKEN, "a worker ended");
    if (counts[WRONG] > 0) {
        write_policy(stderr, &round->policy);
        errx(EXIT_FAILURE, "the kernel and the reference disagree under this policy");
    }
    for (int outcome = 0; outcome < OUTCOMES; outcome++)
        totals[outcome] += counts[outcome];
}

int main(int argc, char **argv)
{
    if (argc > 1 && is(argv[1], "--expect"))
        return compare_arrivals(argv + 2);
    MUST(readlink("/proc/self/exe", self, sizeof(self) - 1));
    if (argc == 2 && is(argv[1], "--insider"))
        return work(true);
    if (argc != 4)
        errx(EXIT_BROKEN, "usage: agree CGROUP POLICIES EXECS");

    struct round round = {.seed = 1, .execs = number(argv[3])};
    int totals[OUTCOMES] = {0};

    tag(argv[1], &round.policy);

    const int workers[] = {start_worker(argv[1], false), start_worker(argv[1], true)};

    for (int left = number(argv[2]); left > 0; left--) {
        do
            roll_policy(&round.seed, &round.policy, self);
        while (round.policy.count < MODEL_RULES_MAX / 2);
        tag(argv[1], &round.policy);
        play(workers[0], &round, totals);
        play(workers[1], &round, totals);
    }
    printf("%d %d %d\n", totals[RAN], totals[STRIPPED], totals[REFUSED]);
    return EXIT_SUCCESS;
}
