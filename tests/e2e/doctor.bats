# doctor says what this host can enforce, and how to mend what it cannot.
load helpers

@test "on a working host doctor passes, and covers each thing that the guard depends on" {
    for user in 0 "$ALICE"; do
        run outside -u "$user" envfence doctor
        assert_ran
        output=${output,,}
        for topic in kernel btf lsm lockdown cgroup daemon canary; do
            assert_says "$topic"
        done
    done
    has_bpf_lsm || assert_says lsm=
}

@test "without a daemon doctor fails, and says how to start one" {
    stop_daemon
    run as_alice envfence doctor
    assert_status 1
    assert_says 'envfence daemon'
}

@test "doctor names the tmux and Docker sockets that lead out of a fence, and connects to neither" {
    as_alice tmux -f /dev/null new-session -d sleep 600
    python3 -Sc 'import socket; socket.socket(socket.AF_UNIX).bind("/run/docker.sock")'
    chmod 666 /run/docker.sock
    run as_alice strace -f -e trace=connect -o w/calls envfence doctor
    rm /run/docker.sock
    assert_says "/tmp/tmux-$ALICE/default"
    assert_says docker.sock
    assert_equal "$(grep -o 'sun_path="[^"]*"' w/calls | sort -u)" 'sun_path="/run/envfence/control.sock"'
}

@test "on a hybrid host, with cgroup2 at unified, doctor, the daemon, tag and run find it" {
    policy run "$BASICS"
    stop_daemon
    script hybrid "umount -l $CGROUPS && mount -t tmpfs none $CGROUPS && mkdir $CGROUPS/unified &&" \
        "mount -t cgroup2 none $CGROUPS/unified && exec envfence daemon"
    start_in "$BOX" unshare -m ./hybrid 2>said
    eventually grep -qw ready said
    local there=(nsenter --target "$PID" --mount --wd="$T")

    run outside "${there[@]}" envfence doctor
    assert_ran
    assert_says "$CGROUPS/unified"
    run outside "${there[@]}" envfence run -p run.policy -- env TOKEN="$SECRET" show-env
    assert_refused
    outside "${there[@]}" envfence tag "$CGROUPS/unified${FENCE#"$CGROUPS"}" -p run.policy
    run inside TOKEN="$SECRET" show-env
    assert_refused
}
