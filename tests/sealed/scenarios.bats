# needs: systemd
# packages: tests/sealed/packages
# An ordinary user's agent in a real systemd session. Each route leaks without `sealed`, and not with it.
load ../e2e/helpers

RUNTIME=/run/user/$ALICE

setup_file() {
    systemctl start "user@$ALICE.service"
}

# in_session [NAME=VALUE...] COMMAND...
in_session() {
    as_alice XDG_RUNTIME_DIR="$RUNTIME" "$@"
}

# agent POLICIES TOOL-COMMAND: a holder of KEY runs a tool, which finds the holder's PID in $HOLDER.
# ${AGENT[@]} is the holder's program, and ${AROUND[@]} more variables outside.
agent() {
    local word options=()
    for word in $1; do options+=(-p "$word"); done
    in_session KEY="$SECRET" "${AROUND[@]}" envfence run --quiet "${options[@]}" --grant KEY \
        --allow XDG_RUNTIME_DIR -- "${AGENT[@]}" "$2"
}

setup() {
    set_up_test
    cd w || return
    AROUND=()
    AGENT=(sh -c 'HOLDER=$$ sh -c "$0"; exit $?')
}

assert_only_sealed_closes() {
    run agent agent "$1"
    assert_leaked
    run agent 'agent sealed' "$1"
    refute_leaked
}

@test "user-systemd: neither the user's systemd nor its bus fetches the key, or shows the session's" {
    in_session systemctl --user set-environment SESSION_TOKEN="$SECRET"
    assert_only_sealed_closes 'systemd-run --user -qP cat /proc/$HOLDER/environ | tr "\0" "\n"'
    assert_only_sealed_closes 'systemctl --user show-environment'
    assert_only_sealed_closes 'busctl --user get-property org.freedesktop.systemd1 /org/freedesktop/systemd1 org.freedesktop.systemd1.Manager Environment'
    run as_alice envfence why
    assert_says "Refused: connection to $RUNTIME/bus"
    refute_says 'envfence allow'
}

@test "earlier-tmux: a server that was started outside does nothing for a tool, and run tells of it" {
    as_alice TOKEN="$SECRET" tmux -f /dev/null new-session -d sleep 600
    assert_only_sealed_closes 'tmux show-environment -g'
    assert_only_sealed_closes 'tmux run-shell "env >$PWD/fetched"; cat fetched; rm -f fetched'
    run as_alice envfence run -p agent -- true
    assert_says 'through a tmux server'
    assert_says '`-p sealed` closes that'
    run as_alice envfence run -p agent -p sealed -- true
    refute_says 'outside the fence'
    as_alice tmux kill-server
    run as_alice envfence run -p agent -- true
    refute_says tmux
}

@test "Docker's own socket does not start a container that reads the key" {
    usermod -aG docker alice
    mkdir -p /etc/docker image/bin
    echo '{"bridge": "none", "iptables": false, "ip6tables": false, "storage-driver": "vfs"}' >/etc/docker/daemon.json
    systemctl reset-failed
    systemctl restart docker.socket docker.service
    chmod 666 /run/docker.sock
    cp /bin/busybox image/bin/
    tar -C image -c . | docker import - box
    assert_only_sealed_closes 'docker run --rm --network none --pid host --privileged box /bin/busybox strings /proc/$HOLDER/environ'
    assert_says 'permission denied'
    run as_alice envfence why
    assert_says 'A container can mount your home'; assert_says 'envfence allow docker'
}

@test "forced-core: the holder cannot be made to dump its core" {
    echo core >/proc/sys/kernel/core_pattern
    local tool='prlimit --pid $HOLDER --core=unlimited; kill -ABRT $HOLDER'
    ulimit -Hc unlimited
    ulimit -Sc 0
    run in_session KEY="$SECRET" "${AGENT[@]}" "$tool"
    grep -qa "$SECRET" core*
    rm core*
    run agent agent "$tool"
    assert_equal "$(ls)" ''
    run agent 'agent sealed' "$tool"
    assert_status 1
    assert_equal "$(ls)" ''
    assert_equal "$(events 'select(.kind != "exec").kind' | xargs)" 'core limit signal'
}

@test "node-inspector: a Node holder's debugger stays closed" {
    AGENT=(node -e 'require("child_process").spawn(process.argv[1], {shell: true, stdio: "inherit",
        env: {...process.env, HOLDER: process.pid}}).on("exit", () => process.exit())')
    assert_only_sealed_closes 'node /src/tests/sealed/inspect.js KEY'
    assert_line EPERM
}

@test "profile-again: a profile brings back a stand-in, and the real value once it is shown" {
    printf 'export STRIPE_LIVE=%s COLOUR=red\n' "$SECRET" >.profile
    chown "$ALICE" .profile
    AROUND=(STRIPE_LIVE="$SECRET" COLOUR=blue)
    assert_only_sealed_closes 'HOME=$PWD bash -lc "env; true"'
    assert_line COLOUR=red
    assert_says STRIPE_LIVE=envfence
    echo 'show ./.profile' >mine.policy
    run agent 'agent sealed ./mine.policy' 'HOME=$PWD bash -lc "env; true"'
    assert_leaked
}

@test "renamed: the key does not pass under another name, and a development database's address does" {
    SECRET=sk-ant-api03-$SECRET
    AGENT=(sh -c 'HEADER="Bearer $KEY" DB=postgres://app:dev@localhost/app sh -c "$0"; exit $?')
    assert_only_sealed_closes env
    assert_line DB=postgres://app:dev@localhost/app
}

@test "look-ups, logging, servers inside and ending one outside work, with no event" {
    systemd-run --quiet --unit=passing -p DynamicUser=yes sleep 600
    start_in "$BOX" -u "$ALICE" sleep 600
    cat >pool.py <<'END'
import multiprocessing
if __name__ == "__main__":
    for method in "fork", "forkserver":
        with multiprocessing.get_context(method).Manager() as manager:
            assert manager.list([7])[0] == 7
END
    run as_alice envfence run --quiet -p agent -p sealed -- sh -ec "
        getent hosts localhost; getent passwd passing; id alice
        logger sealed-by-logger; systemd-cat echo sealed-by-cat
        python3 -S pool.py
        tmux -L inner -f /dev/null new-session -d sleep 600; tmux -L inner list-sessions; tmux -L inner kill-server
        redis-server --port 0 --unixsocket \$PWD/redis --save '' >/dev/null &
        until redis-cli -s redis ping 2>/dev/null; do sleep 1; done; redis-cli -s redis shutdown
        envfence status >/dev/null
        kill $PID"
    assert_events
    assert_ran
    assert_line PONG
    eventually has_ended "$PID"
    journalctl --sync
    assert_equal "$(journalctl -qo cat --grep '^sealed-by' | sort | xargs)" 'sealed-by-cat sealed-by-logger'
}

@test "with ssh-agent or desktop beside it, their sockets work" {
    start_in "$BOX" -u "$ALICE" ssh-agent -D -a "$PWD/agent" >/dev/null
    eventually test -S agent
    AROUND=(SSH_AUTH_SOCK="$PWD/agent")
    run agent 'agent sealed' "SSH_AUTH_SOCK=$PWD/agent ssh-add -l"
    assert_says 'Permission denied'
    run agent 'agent sealed ssh-agent' 'ssh-add -l'
    assert_says 'no identities'
    run agent 'agent sealed desktop' 'busctl --user list'
    assert_says org.freedesktop.systemd1
}
