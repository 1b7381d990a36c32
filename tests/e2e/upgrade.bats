# A sealed session of the last release goes on under this build's daemon and programs.
load helpers
load files

RELEASED=/src/build/released/envfence

setup() {
    [[ -x $RELEASED ]] || skip 'the last release is not built'
    set_up_test
    unload_guard
    ENVFENCE=$RELEASED start_daemon
    mkdir bin
    cp "$(type -P cat)" bin/client
    cp "$(type -P env)" bin/forge
    cp "$(type -P env)" bin/server
    PATH=$T/bin:$PATH
    cd w || return
    plant .store .netrc .login .env
    policy run 'include agent sealed' "grant KEY to $T/bin/server" 'grant ~/.login' \
        'lend ~/.store to client' 'lend TOKEN to forge'
}

teardown() {
    [[ ! ${T:-} ]] || tear_down_test
}

assert_session_holds() {
    ask 'server; forge; client .store; read -r line <.login; echo "login: $line"'
    assert_line "KEY=$SECRET"
    assert_line "TOKEN=$SECRET"
    assert_line "$SECRET"
    assert_line "login: $SECRET"
    ask 'env; sh -c server; cat .store .netrc .login .env; cat /proc/$$/environ'
    refute_leaked
    assert_equal "$(grep -c 'Permission denied' <<<"$output")" 4
    ask 'echo made >notes; cat notes own/.env'
    assert_equal "$output" $'made\nown'
}

program_ids() {
    bpftool -j link list | jq '.[].prog_id' | sort
}

@test "a running sealed session keeps its grant, its loans and its refusals, and gains the new guards" {
    local released
    start_shell "$BOX" -u "$ALICE" HOME="$PWD" KEY="$SECRET" TOKEN="$SECRET" "$RELEASED" run -q -p ../run.policy -- sh
    ask 'mkdir own; echo own >own/.env'
    assert_session_holds
    released=$(program_ids)

    stop_daemon
    start_daemon
    assert_equal "$(comm -12 <(echo "$released") <(program_ids))" ''
    assert_session_holds
    ask 'sh -c "rm -f .netrc .env"'
    assert_equal "$(cat .netrc .env)" "$SECRET"$'\n'"$SECRET"
    assert_equal "$(file_events | tail -n 2)" $'delete hidden .netrc\ndelete hidden .env'
    assert_equal "$(host_status '.fences[] | [.policy, .origin, .outsiders]')" '["run","run",[]]'

    run tool 'cat .store .netrc; client .store'
    assert_says $'Permission denied\nenvfence'
    assert_line "$SECRET"

    # That release would misread the new tables.
    stop_daemon
    run "$RELEASED" daemon
    assert_status 1
    assert_says 'its state has version 3'
    start_daemon
    assert_session_holds
}
