# Which file a grant's PROGRAM means.
load helpers

setup() {
    set_up_test
    mkdir v1 v2
    cp /usr/bin/env v1/server
    cp /usr/bin/env v2/server
}

assert_entitled() {
    run inside KEY="$SECRET" "$@"
    assert_line "KEY=$SECRET"
}

refute_entitled() {
    run inside KEY="$SECRET" "$@"
    assert_refused
}

@test "the real path counts: a symbolic link to the program is entitled, a copy or a hard link is not" {
    fence "$BASICS" "grant KEY to $T/v1/server"
    ln -s v1/server symbolic
    ln v1/server hard
    assert_entitled ./symbolic
    assert_entitled ./v2/../v1//server
    refute_entitled ./hard
    refute_entitled ./v2/server
}

@test "argv[0] earns nothing" {
    fence "$BASICS" "grant KEY to $T/v1/server $T/agent"
    cp /usr/bin/bash agent
    refute_entitled ./agent -c "exec -a $T/v1/server $T/v2/server"
    assert_entitled ./agent -c "exec -a innocent $T/v1/server"
}

@test "a PROGRAM may be a pattern, and must be absolute" {
    cp /usr/bin/env server
    fence "$BASICS" "grant KEY to $T/v?/serv*"
    assert_entitled v1/server
    assert_entitled v2/server
    refute_entitled ./server
    run fence "$BASICS" 'grant KEY to server'
    assert_status 2
}

@test "for a script the script counts, and not its interpreter" {
    script listed show-env 'echo "KEY=$KEY"'
    script unlisted 'echo "KEY=$KEY"'
    fence "$BASICS" "grant KEY to $T/listed"
    assert_entitled ./listed
    refute_entitled ./unlisted
    refute_entitled sh ./listed

    printf '#!%s\n' "$T/v1/server printenv" >borrower
    chmod +x borrower
    fence "$BASICS" "grant KEY to $T/v1/server"
    refute_entitled ./borrower
    assert_equal "$(events .program | tail -n 1)" "$T/borrower"
}

# As with qemu-user. The flags O and C hand the interpreter the file itself, and its credentials.
@test "for an ELF file that binfmt_misc runs the file counts, and not its interpreter" {
    local formats=/proc/sys/fs/binfmt_misc
    mountpoint -q "$formats" || mount -t binfmt_misc none "$formats"
    cp /src/build/tests/programs/show-env emulator
    # The machine number of a VAX, which no kernel here runs by itself.
    printf '\x4b' | dd of=v1/server bs=1 seek=18 conv=notrunc status=none
    cp v1/server v2/server
    for flags in '' POCF; do
        printf '%s\n' ":vax:M:18:\\x4b\\x00::$T/emulator:$flags" >"$formats/register"
        run outside KEY="$SECRET" v2/server
        assert_leaked
        fence "$BASICS" "grant KEY to $T/v1/server"
        assert_entitled v1/server
        refute_entitled v2/server
        fence "$BASICS" "grant KEY to $T/emulator"
        refute_entitled v1/server
        assert_entitled ./emulator
        echo -1 >"$formats/vax"
    done
}

@test "the path is that of the caller's mount namespace" {
    mkdir opt
    fence "$BASICS" "grant KEY to $T/opt/server"
    run outside unshare -m sh -c "mount --bind v1 opt && exec enter $FENCE KEY=$SECRET opt/server"
    assert_line "KEY=$SECRET"
    refute_entitled v1/server
}

@test "a grant survives the program's upgrade" {
    fence "$BASICS" "grant KEY to $T/v1/server"
    mv v2/server v1/server
    assert_entitled v1/server
}

@test "symbolic links in a PROGRAM are resolved at tag and at reload, and not in between" {
    ln -s v1 current
    fence "$BASICS" "grant KEY to $T/current/server"
    assert_entitled current/server
    ln -sfn v2 current
    refute_entitled current/server
    envfence reload
    assert_entitled current/server
    refute_entitled v1/server
}

@test "symbolic links in a PROGRAM are resolved at run" {
    ln -s v1 current
    policy run "$BASICS" "grant KEY to $T/current/server"
    run fenced -u "$ALICE" KEY="$SECRET" -- sh -c 'v1/server; exit $?'
    assert_line "KEY=$SECRET"
    run fenced -u "$ALICE" KEY="$SECRET" -- sh -c 'v2/server; exit $?'
    assert_refused
}

@test "naming a shell entitles all that it runs, and draws a warning; a wrapper script does neither" {
    run fence "$BASICS" 'grant KEY to /bin/sh'
    [[ $output == *warning:*shell* ]]
    assert_entitled sh -c 'echo "KEY=$KEY"'

    script wrapper 'sh -c "env; :"; :'
    run fence "$BASICS" "grant KEY under $T/wrapper"
    refute_says shell
    assert_entitled ./wrapper
    refute_entitled sh -c env
}

@test "an exec of envfence itself is not judged, and the next is judged as the caller's own" {
    fence "$BASICS" 'local STEP' "grant KEY to $T/v1/server"
    run inside TOKEN="$SECRET" envfence --version
    assert_ran
    assert_events

    # An outsider stays one: it may start a listed program, and pass on no local name.
    assert_entitled STEP=1 envfence exec -- v1/server
    refute_says STEP
    # An insider stays one, and a holder stays one.
    run inside env STEP=1 KEY="$SECRET" envfence exec -- v1/server
    assert_line STEP=1
    refute_leaked
    assert_entitled v1/server envfence exec -- v1/server
}

@test "envfence is known by its inode: a link to it is exempt, and a copy is not" {
    fence "$BASICS"
    cp /src/build/envfence copy
    ln -f /src/build/envfence /src/build/linked
    run inside TOKEN="$SECRET" /src/build/linked --version
    assert_ran
    run inside TOKEN="$SECRET" ./copy --version
    assert_refused
}
