# needs: systemd
# packages: tests/containers/packages
# Debian's Podman and Docker, with runc and crun, and envfence installed from its package.
load ../package/package
load ../e2e/container-files

IMAGE=localhost/app
PODMANS=('podman --runtime crun' 'podman --runtime runc')
DOCKERS=('docker envfence' 'docker envfence-crun')

setup_file() {
    export PATH=/usr/sbin:/usr/bin:$PATH
    dpkg -i /src/build/envfence_*.deb
    make_container_root /var/tmp/root
    tar -C /var/tmp/root -cf /var/tmp/root.tar .
    # The guest has neither a network device nor the kernel's modules for a bridge.
    mkdir -p /etc/docker
    jq -n '{bridge: "none", iptables: false, runtimes: {envfence: {path: "/usr/libexec/envfence/runc"},
        "envfence-crun": {path: "/usr/libexec/envfence/crun"}}}' >/etc/docker/daemon.json
    systemctl reset-failed
    systemctl restart docker.socket docker.service "user@$ALICE.service"
    for name in docker podman rootless; do
        use "$name"
        engine import --change 'ENV IMAGE_SETTING=1' --change 'ENV PATH=/bin' /var/tmp/root.tar "$IMAGE"
    done
}

# use 'podman|rootless [OPTION...]' or 'docker RUNTIME': sets what `engine` and `start` run.
use() {
    local name options
    read -r name options <<<"$1"
    echo "# $1"
    read -ra ENGINE <<<"podman $options"
    RUN=(--network none --env API_KEY="$SECRET") ASK=(--annotation envfence/policy)
    case $name in
    docker) ENGINE=(docker) RUN+=(--runtime "${options:-runc}") ASK=(--env ENVFENCE_POLICY) ;;
    rootless) ENGINE=(in_terminal "${ENGINE[@]}") ;;
    esac
}

# in_terminal COMMAND...: as alice, in a cgroup where a desktop's terminal would be.
in_terminal() {
    local cgroup=$CGROUPS/user.slice/user-$ALICE.slice/user@$ALICE.service/terminal
    mkdir -p "$cgroup"
    chown -R alice: "$cgroup"
    within "$cgroup" -u "$ALICE" HOME=/home/alice XDG_RUNTIME_DIR="/run/user/$ALICE" "$@"
}

engine() {
    "${ENGINE[@]}" "$@" </dev/null 3>&- 4>&-
}

# start POLICY ARGUMENT...: `run`, with a secret. A POLICY of - asks for nothing.
start() {
    local ask=("${ASK[0]}" "${ASK[1]}=$1")
    [[ $1 != - ]] || ask=()
    engine run --rm "${RUN[@]}" "${ask[@]}" "${@:2}"
}

check_entry_point() {
    run start - --init "$IMAGE" /bin/agent /bin/tool
    assert_ran; assert_line "API_KEY=$SECRET"; refute_says level=warn
    run start container --init --entrypoint /bin/entrypoint "$IMAGE" /bin/agent /bin/tool
    assert_only_agent_has_key; assert_line IMAGE_SETTING=1; assert_line PREPARED=yes
}

is_healthy() {
    [[ ${ENGINE[0]} == docker ]] || engine healthcheck run "$1"
    [[ $(engine inspect --format '{{.State.Health.Status}}' "$1") == healthy ]]
}

check_exec() {
    local id
    id=$(start container --detach --health-interval 20s --health-timeout 60s \
        --health-cmd 'test -z "$API_KEY" && test "$IMAGE_SETTING"' "$IMAGE" /bin/sleep 3000)
    run engine exec --env STEP=1 "$id" /bin/sh -c '/bin/tool; cat /proc/1/environ'
    assert_line STEP=1; assert_refused
    run engine exec --tty "$id" /bin/tool; assert_ran; assert_says IMAGE_SETTING=1; refute_leaked
    PATIENCE=200 eventually is_healthy "$id"
    run grep -aoF "API_KEY=$SECRET" "/proc/$(engine inspect --format '{{.State.Pid}}' "$id")/environ"
    assert_leaked
    engine kill "$id"
    assert_equal "$(envfence events --json | jq -rs --arg id "$id" \
        'map(select(.container == $id).kind) | unique | join(" ")')" 'environ exec'
}

# The volume and the file are anybody's to read, as a pod's are by default.
check_files() {
    local files=(/run/secrets/db "$ACCOUNT"/{token,namespace}) id
    local mounts=(--volume "$T/account:$ACCOUNT:ro" --volume "$T/password:/run/secrets/db:ro")
    local grant=(--env ENVFENCE_GRANT="/run/secrets/db $ACCOUNT/token; /run/secrets/db to /bin/reader")
    write_account "$T/account" "$SRANDOM" "$SECRET"
    echo "$SECRET" >"$T/password"
    run start container "${mounts[@]}" "$IMAGE" /bin/reader "${files[@]}"
    assert_equal "$(grep -c "^child: $MARK" <<<"$output")" 2
    run start container --init "${mounts[@]}" "${grant[@]}" "$IMAGE" /bin/reader "${files[@]}"
    assert_only_reader_reads 2; assert_line 'child: shop'
    id=$(start container --detach "${mounts[@]}" "${grant[@]}" "$IMAGE" /bin/sleep 3000)
    write_account "$T/account" "$SRANDOM" "$OTHER_SECRET"
    run engine exec "$id" /bin/cat "${files[@]}"; assert_line shop; assert_says 'Permission denied'; refute_leaked
    run engine exec "$id" /bin/reader /run/secrets/db; assert_only_reader_reads 1
    engine kill "$id"
}

@test "files: mounted secrets that the container asks for reach its entry point, and neither a child nor exec" {
    for name in "${PODMANS[@]}" "${DOCKERS[@]}" 'rootless --runtime crun' 'rootless --runtime runc'; do
        use "$name"
        check_files
    done
}

@test "files-secret: so do a secret of Podman's own, and a file of the image" {
    use podman
    printf '%s\n' "$SECRET" >"$T/key"
    engine secret create key "$T/key"
    run start container --secret key "$IMAGE" /bin/reader /run/secrets/key; assert_line "child: $SECRET"
    run start container --secret key --annotation envfence/grant=/run/secrets "$IMAGE" /bin/reader /run/secrets/key
    assert_only_reader_reads 1
    run start container --annotation envfence/grant=/bin/entrypoint "$IMAGE" /bin/reader /bin/{entrypoint,agent}
    assert_equal "$(grep -c '^own: #!' <<<"$output") $(grep -c '^child: #!' <<<"$output")" '2 1'
}

@test "entrypoint: the key passes --init and an entry script to the application, and no further" {
    for name in "${PODMANS[@]}" "${DOCKERS[@]}"; do
        use "$name"
        check_entry_point
    done
}

@test "podman-exec: exec and health checks work beside a holder, and do not get its key" {
    for name in "${PODMANS[@]}" "${DOCKERS[@]}"; do
        use "$name"
        check_exec
    done
}

@test "podman-pattern: a binding misses runc's container or takes in conmon, and the annotation does neither" {
    fences() {
        host_status '[.fences[] | .cgroup | sub("[0-9a-f]{64}"; "ID")] | sort | join(" ")'
    }
    use 'podman --runtime runc'
    echo '/machine.slice/libpod-*.scope/container container' >"$BINDINGS"
    envfence reload
    run start - "$IMAGE" /bin/tool; assert_leaked
    echo '/machine.slice/libpod-*.scope container' >"$BINDINGS"
    envfence reload
    id=$(start - --detach "$IMAGE" /bin/sleep 3000)
    run fences; assert_says libpod-conmon-ID.scope
    engine kill "$id"
    : >"$BINDINGS"
    envfence reload
    id=$(start container --detach "$IMAGE" /bin/sleep 3000)
    assert_equal "$(fences)" /machine.slice/libpod-ID.scope
    engine kill "$id"
}

@test "an unknown policy or a stopped daemon keeps a container from starting, and the engine says why" {
    for name in "${PODMANS[@]}" 'docker envfence'; do
        use "$name"
        run start none "$IMAGE" /bin/tool
        assert_holds "$status != 0"; assert_says "no policy is named 'none'"; refute_says IMAGE_SETTING
    done
    use 'docker envfence-crun'
    run start none "$IMAGE" /bin/tool
    assert_holds "$status != 0"; assert_says 'error executing hook'; refute_says IMAGE_SETTING
    use podman
    systemctl stop envfence
    run start - "$IMAGE" /bin/tool; assert_ran
    run start container "$IMAGE" /bin/tool
    systemctl start envfence
    assert_holds "$status != 0"; assert_says 'the daemon is not running'; refute_says IMAGE_SETTING
}

@test "rootless Podman's containers are fenced, under any uid, and only their user sees the events" {
    for name in 'rootless --runtime crun' 'rootless --runtime runc'; do
        use "$name"
        check_entry_point
        check_exec
    done
    run start container --user 33 "$IMAGE" /bin/agent /bin/tool; assert_only_agent_has_key
    run in_terminal envfence events; assert_says 'API_KEY (not-granted'; assert_says 'on container '
    run within "$CGROUPS" -u "$BOB" envfence events; assert_ran; assert_equal "$output" ''
}
