# `lend`: a program has a file or a name whoever starts it, and nobody else does.
load helpers
load files

setup() {
    set_up_test
    mkdir bin
    cp "$(type -P cat)" bin/client
    cp "$(type -P env)" bin/forge
    cp "$(type -P awk)" bin/spawner
    PATH=$T/bin:$PATH
    cd w || return
    plant .store
    policy run "$BASICS" 'local *' 'lend ~/.store to client spawner'
}

@test "a lent file opens for its program, deep in a tool's tree, and not for the shell or the program's child" {
    run tool 'sh -c "client .store; true"'
    assert_leaked
    assert_events
    run tool 'cat .store; read -r line <.store; cp $(command -v client) mine; ./mine .store'
    assert_hidden
    run tool "spawner 'BEGIN { getline text <\".store\"; print length(text); system(\"cat .store\") }'"
    assert_line "${#SECRET}"
    assert_says 'Permission denied'
    refute_leaked
}

@test "a loader's variable, a tracer or a mount of the tool's own ends the loan" {
    for trick in 'LD_PRELOAD=libm.so.6 client' 'LD_LIBRARY_PATH=. client' 'GCONV_PATH=. client' 'strace -o /dev/null client' \
        "unshare -Urm sh -c 'mount --bind /bin/tac $T/bin/client && client \$0'" '/lib64/ld-linux-x86-64.so.2 ../bin/client'; do
        run as_alice sh -c "$trick .store"
        assert_leaked
        run tool "$trick .store"
        assert_hidden
    done
    run as_alice envfence why -p ../run.policy
    assert_says 'a loan to client, spawner'
}

@test "a program that its user could replace cannot be replaced from inside" {
    mkdir own
    mv ../bin/client own/
    chown -R "$ALICE" own
    PATH=$PWD/own:$PATH
    for trick in 'cp /bin/tac own/client' 'cp /bin/tac new && mv new own/client' 'rm own/client && cp /bin/tac own/client'; do
        run tool "$trick && client .store"
        assert_hidden
        cp /bin/cat own/client
    done
    run tool 'mv own old && mkdir own && cp /bin/tac own/client && client .store'
    assert_hidden
    run tool 'cp /bin/tac own/other && client .store'
    assert_leaked
}

@test "a script borrows through env and its interpreter, which gets nothing for other code" {
    printf '#!/usr/bin/env python3\nprint(open(".store").read())\n' >../bin/script
    chmod +x ../bin/script
    policy run "$BASICS" 'local *' 'lend ~/.store to script'
    run tool script
    assert_leaked
    as_alice sh -c 'mkdir fake; printf "#!/bin/sh\ncat .store; read -r line <.store; echo \$line; exit 1\n" >fake/python3; chmod +x fake/python3'
    for trick in 'python3 ../bin/script' 'PYTHONPATH=. script' 'PATH=$PWD/fake:$PATH script' 'ln -s ../bin/script link && ./link'; do
        run tool "$trick"
        assert_hidden
    done
}

has_no_server_folder() {
    ! compgen -G '/tmp/envfence-*' >/dev/null
}

@test "a lent name reaches its program on PATH, and neither the shell, /proc, a file nor the program's child" {
    policy run 'mode strip' "$BASICS" 'local *' 'lend TOKEN to forge'
    agent() {
        fenced -u "$ALICE" TOKEN="$SECRET" -- sh -c 'sh -c "$0"; exit $?' "$1"
    }
    run agent 'sh -c "forge; true"'
    assert_line "TOKEN=$SECRET"
    run agent 'env; forge env; LD_PRELOAD=libm.so.6 forge; grep -ahs "pl[4]nted" /proc/[0-9]*/environ /proc/[0-9]*/cmdline | tr "\0" " "
        grep -ras "pl4""nted" ${PATH%%/bin:*}; dial stream ${PATH%%/bin:*}/socket; echo done'
    assert_says 'done'
    refute_leaked
    eventually has_no_server_folder
}
