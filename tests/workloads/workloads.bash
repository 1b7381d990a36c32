# shellcheck shell=bash disable=SC2034,SC2154 # variables are shared with Bats and the tests
# Runs a workload in a fence, for tests that have loaded tests/e2e/helpers.bash.

WORKLOADS=/src/tests/workloads

# What a developer's shell holds: secrets with telling names and with a bland one.
PLANTED=(ANTHROPIC_API_KEY="$SECRET" GITHUB_TOKEN="$SECRET" CARGO_REGISTRY_TOKEN="$SECRET"
    npm_config__authToken="$SECRET" DATABASE_URL="postgres://app:$SECRET@db/app"
    HTTPS_PROXY="http://me:$SECRET@proxy:3128" BLAND="$SECRET")

# assert_works SCRIPT POLICY-LINE...: it passes with no event, and no process of it gets a planted
# value. The observer is strace, which stands outside the fence and records every exec's environment.
assert_works() {
    policy run "${@:2}"
    run outside -u "$ALICE" HOME="$T/w" TERM=xterm LANG=C.UTF-8 "${PLANTED[@]}" \
        strace --follow-forks --seccomp-bpf --trace=execve,execveat --signal=none --no-abbrev \
        --string-limit=4096 --output=w/execs envfence run --quiet -p run.policy -- "$1"
    assert_events
    assert_ran
    assert_holds "$(grep -c execve w/execs) > 3"
    # Only envfence itself, which strace started, was given them.
    assert_equal "$(grep "$MARK" w/execs | cut -d '"' -f 2)" /src/build/envfence
}
