# The hook and the wrapper, with Debian's runc and crun and no engine.
load helpers
load files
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

@test "the names that point to a cloud identity and the kubelet's service links reach a child" {
    # Granted one by one, the links of these services would be more than the 64 grants that there are.
    bundle "$ASKS" '.process.env += ["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI=/v2/credentials/1",
        "GOOGLE_APPLICATION_CREDENTIALS=/keys/app"] + [range(10) as $n | "SECRET_STORE\($n)_" + ("SERVICE_HOST=10.0.0.1",
        "SERVICE_PORT=80", "SERVICE_PORT_AUTH=80", "PORT=tcp://10.0.0.1:80", "PORT_80_TCP=tcp://10.0.0.1:80",
        "PORT_80_TCP_PROTO=tcp", "PORT_80_TCP_PORT=80", "PORT_80_TCP_ADDR=10.0.0.1")]' -- /bin/agent /bin/tool
    run runtime run box; assert_only_agent_has_key
    assert_equal "$(grep -c '^SECRET_STORE\|CREDENTIALS' <<<"$output")" 82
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

# Prints the JQ-FILTER that mounts a service account's volume, and one file as Docker mounts a secret.
mount_secrets() {
    write_account "$T/account" 2027_01_02_10_00_00.1 "$SECRET"
    echo "$SECRET" >"$T/password"
    printf '.mounts += [{source: "%s", destination: "%s"}, {source: "%s", destination: "/run/secrets/db"} |
        .type = "bind" | .options = ["bind", "ro"]]' "$T/account" "$ACCOUNT" "$T/password"
}

@test "a mounted secret and the service account's token are the entry point's alone once it asks, and a typo stops it" {
    local mounts=$(mount_secrets) files=(/run/secrets/db "$ACCOUNT"/{token,namespace})
    bundle "$ASKS" "$mounts" -- /bin/reader "${files[@]}"
    run runtime run box
    assert_equal "$(grep -c "^child: $MARK" <<<"$output")" 2
    for RUNTIME in runc crun; do
        bundle "{\"envfence/grant\": \"/run/secrets/db $ACCOUNT/token\"}" "$mounts" -- /bin/tini /bin/reader "${files[@]}"
        run runtime run box; assert_only_reader_reads 2; assert_line 'child: shop'
    done
    assert_equal "$(events 'select(.kind == "file") | .path' | sort -u | xargs)" \
        '/run/secrets/db /run/secrets/kubernetes.io/serviceaccount/..2027_01_02_10_00_00.1/token'
    bundle '{"envfence/grant": "/run/secret/db"}' "$mounts" -- /bin/reader "${files[@]}"
    run runtime run box
    assert_holds "$status != 0"; assert_says 'cannot find the granted path /run/secret/db'; refute_leaked
    # A pod's pause container has the pod's annotations, and none of its volumes.
    bundle '{"envfence/grant": "/etc/key", "io.kubernetes.cri.container-type": "sandbox"}' -- /bin/agent /bin/tool
    run runtime run box; assert_only_agent_has_key
}

@test "a granted token stays closed after its renewal and a reload, by any mount, and a listed program reads it" {
    local mounts="$(mount_secrets) | .mounts += [.mounts[-2] | .destination = \"/tmp/again\"]"
    local tries="/bin/cat $ACCOUNT/token /tmp/again/token /proc/1/root/tmp/again/token /tmp/again/namespace"
    cp "$ROOT/bin/reader" "$ROOT/bin/client"
    echo 'include container' >"$POLICIES/mine.policy"
    bundle "{\"envfence/policy\": \"mine\", \"envfence/grant\": \"$ACCOUNT/token to /bin/client\"}" "$mounts" -- /bin/sleep 600
    runtime run --detach box >/dev/null 2>&1
    write_account "$T/account" 2027_01_02_11_00_00.2 "$OTHER_SECRET"
    echo 'deny COLOUR' >>"$POLICIES/mine.policy"
    run envfence reload; assert_says '1 fence changed'
    run runtime exec box /bin/sh -c "$tries"; assert_hidden; assert_line shop
    run runtime exec box /bin/client "$ACCOUNT/token"; assert_only_reader_reads 1; assert_says "$OTHER_SECRET"
    envfence untag "$FENCE"
    run runtime exec box /bin/sh -c "$tries"
    assert_equal "$(grep -c "$OTHER_SECRET" <<<"$output")" 3
    runtime delete --force box
}

@test "root's rules for paths hold in a container, and no grant of the container's opens what they hide" {
    local mounts=$(mount_secrets)
    printf '%s\n' 'include container' "grant $ACCOUNT" "show $ACCOUNT/namespace" "hide $T/password" >"$POLICIES/mine.policy"
    bundle '{"envfence/policy": "mine"}' "$mounts" -- /bin/reader "$ACCOUNT"/{token,namespace}
    run runtime run box; assert_only_reader_reads 1; assert_line 'child: shop'
    bundle '{"envfence/policy": "mine", "envfence/grant": "/run/secrets/db"}' "$mounts" -- /bin/reader /run/secrets/db
    run runtime run box; assert_says 'Permission denied'; refute_leaked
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
