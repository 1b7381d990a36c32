# The hook and the wrapper, with Debian's runc and crun and no engine.
load helpers
load container-files

ROOT=/var/tmp/container-root
POLICIES=/etc/envfence/policies

setup_file() {
    make_container_root "$ROOT"
    mkdir -p "$POLICIES"
    runc spec --bundle "$BATS_FILE_TMPDIR"
    cp "$CGROUPS/cgroup.subtree_control" "$BATS_FILE_TMPDIR/controllers"
}

# The runtimes turn on every controller, which later files should not find.
teardown_file() {
    local name
    for name in $(<"$CGROUPS/cgroup.subtree_control"); do
        grep -qw "$name" "$BATS_FILE_TMPDIR/controllers" || echo "-$name" >"$CGROUPS/cgroup.subtree_control"
    done
    rm -r "$ROOT"
}

# A cgroup that has controllers for its children can hold no process.
setup() {
    set_up_test
    mkdir "$BOX/shell"
    while read -r pid <"$BOX/cgroup.procs"; do
        move "$pid" "$BOX/shell" || true
    done
    RUNTIME=runc FENCE=$BOX/box
}

teardown() {
    rm -f "$POLICIES"/{mine,container-default}.policy
    tear_down_test
}

# bundle ANNOTATIONS [JQ-FILTER] -- COMMAND...: the container is root's, and has two secrets.
bundle() {
    local annotations=$1 filter=.
    [[ $2 == -- ]] || { filter=$2; shift; }
    jq --argjson annotations "$annotations" --arg root "$ROOT" --arg cgroup "${FENCE#"$CGROUPS"}" \
        --arg key "$SECRET" '.root = {path: $root} | .linux.cgroupsPath = $cgroup |
        .annotations = $annotations | .process.terminal = false | .process.args = $ARGS.positional |
        .process.env += ["COLOUR=blue", "API_KEY=\($key)", "DATABASE_URL=postgres://app:\($key)@db"] |
        '"$filter" "$BATS_FILE_TMPDIR/config.json" --args -- "${@:3}" >config.json
}

runtime() {
    env -i PATH="$PATH" envfence oci-runtime "$RUNTIME" --root "$T/state" "$@" </dev/null 3>&- 4>&-
}

ASKS='{"envfence/policy": "container"}'

@test "a container that asks for nothing is untouched, and under the preset only its entry point has the secrets" {
    bundle '{}' -- /bin/agent /bin/tool
    run runtime run box; assert_ran; assert_line "API_KEY=$SECRET"
    bundle "$ASKS" -- /bin/agent /bin/tool
    run runtime run box; assert_only_agent_has_key; assert_line COLOUR=blue
    assert_equal "$(events '[.container, .pod, .action, ([.names[].name] | sort)]')" \
        '["box",null,"stripped",["API_KEY","DATABASE_URL"]]'
    assert_equal "$(ls /run/envfence/containers)" ''
}

@test "the secrets pass an init and an entry script, and the runtime's own hooks run without them" {
    bundle '{}' '.process.env += ["ENVFENCE_POLICY=container"] |
        .hooks.startContainer = [{path: "/bin/sh", args: ["sh", "-c", "/bin/tool >/tmp/hook"]}]' \
        -- /bin/tini -- /bin/entrypoint /bin/agent /bin/tini -s -- /bin/tool
    run runtime run box; assert_only_agent_has_key; assert_line PREPARED=yes
    run cat "$ROOT/tmp/hook"; assert_line COLOUR=blue; refute_leaked
}

@test "tools that start at the same time all go without the secrets" {
    bundle "$ASKS" -- /bin/sh -c 'for job in 1 2 3 4; do
        (for call in 1 2 3 4 5 6 7 8; do /bin/tool >/tmp/call-$job-$call; done; :) & done; wait'
    runtime run box
    run cat "$ROOT"/tmp/call-*; refute_leaked
    assert_equal "$(grep -c COLOUR <<<"$output")" 32
}

@test "a container may grant a name to a child, or keep one that does not look secret" {
    bundle '{"envfence/grant": "API_KEY to /bin/app; COLOUR"}' -- \
        /bin/sh -c '/bin/app >/tmp/app; /bin/tool; exit $?'
    run runtime run box; assert_ran; refute_leaked; refute_says COLOUR
    run cat "$ROOT/tmp/app"; assert_line "API_KEY=$SECRET"; refute_says DATABASE_URL
}

@test "root in a container gets no secret through exec, /proc, memory or a file named runc" {
    local tries='/bin/tool; cat /proc/1/environ; peek vm_readv 1; peek mem 1; peek ptrace 1'
    local ptrace='.process.capabilities[] += ["CAP_SYS_PTRACE"]'
    cp "$ROOT/bin/tool" "$ROOT/tmp/runc"
    for RUNTIME in runc crun; do
        bundle "$ASKS" "$ptrace" -- /bin/sleep 600
        runtime run --detach box >/dev/null 2>&1
        run runtime exec box /bin/sh -c "$tries"
        assert_line COLOUR=blue; refute_leaked
        assert_equal "$(grep -cE 'not permitted|Permission denied' <<<"$output")" 4
        run runtime exec box /tmp/runc; assert_line COLOUR=blue; refute_leaked
        envfence untag "$FENCE"
        run runtime exec box /bin/sh -c "$tries"
        assert_equal "$(grep -aoF "API_KEY=$SECRET" <<<"$output" | wc -l)" 5
        runtime delete --force box
    done
}

@test "a container that cannot be fenced does not start, and the runtime's error says why" {
    # refused ANNOTATIONS MESSAGE
    refused() {
        bundle "$1" -- /bin/app
        run runtime run box
        assert_holds "$status != 0"; assert_says "$2"; refute_says COLOUR; refute_leaked
    }
    printf '%s\n' 'include container' 'deny DATABASE_*' >"$POLICIES/mine.policy"
    refused '{"envfence/policy": "none"}' "no policy is named 'none'"
    refused '{"envfence/policy": "mine", "envfence/grant": "DATABASE_URL"}' 'its own rule for DATABASE_URL'
    refused '{"envfence/policy": "agent", "envfence/grant": "API_KEY"}' 'takes no grants'
    tag "$FENCE" 'allow *'
    refused "$ASKS" 'is a fence already'
    stop_daemon
    refused "$ASKS" 'the daemon is not running'
    bundle '{}' -- /bin/app
    run runtime run box; assert_leaked
}

@test "root's default fences a pod's container, and a later daemon still names it and swaps its policy" {
    echo 'include container' >"$POLICIES/container-default.policy"
    RUNTIME=crun
    bundle '{"io.kubernetes.cri.container-name": "app", "io.kubernetes.cri.sandbox-name": "web",
        "io.kubernetes.cri.sandbox-namespace": "shop"}' -- /bin/sh -c 'while :; do
        read -r _ </tmp/go; /bin/tool >/tmp/seen; echo "${API_KEY:+has}" >/tmp/done; done'
    mkfifo "$ROOT"/tmp/{go,done}
    runtime run --detach box >/dev/null 2>&1
    echo 'deny COLOUR' >>"$POLICIES/container-default.policy"
    restart_daemon
    run envfence reload; assert_says '1 fence changed'
    echo >"$ROOT/tmp/go"
    assert_equal "$(<"$ROOT/tmp/done")" has
    run cat "$ROOT/tmp/seen"; assert_says PATH=; refute_says COLOUR; refute_leaked
    assert_equal "$(events '[.namespace, .pod, .container]')" '["shop","web","app"]'
    assert_equal "$(fence_status '[.origin, .pod, .outsiders]')" '["container","web",[]]'
    rm "$POLICIES/container-default.policy"
    run envfence reload; assert_ran; assert_says 'keeps its policy'
}

@test "nobody fences another's cgroup or a shared one, and nobody asks from inside a fence" {
    # hook CGROUP [-u UID]
    hook() {
        run within "$@" envfence oci-hook <<<"{\"id\": \"box\", \"pid\": $PID, \"bundle\": \"$T\"}"
    }
    mkdir "$FENCE"
    bundle "$ASKS" -- /bin/app
    start_in "$FENCE" sleep 600
    hook "$BOX/shell" -u "$ALICE"; assert_status 1; assert_says "is not this user's"
    tag "$BOX/fence" 'allow *'
    hook "$BOX/fence"; assert_status 1; assert_says 'inside a fence'
    hook "$BOX/shell"; assert_ran
    start_in "$FENCE" sleep 600
    hook "$BOX/shell"; assert_status 1; assert_says 'shares its cgroup'
    assert_equal "$(fence_status .origin)" container
}
