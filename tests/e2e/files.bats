# `hide`, `show` and `grant` for files: what each form of path covers, and what goes on working.
load helpers
load files

setup() {
    set_up_test
    cd w || return
}

@test "a hidden folder's files cannot be read or changed, but can be listed, and its neighbours work" {
    plant .aws/config .aws/deep/key .awsome
    policy run "$BASICS"
    run tool 'cat .aws/config'
    assert_leaked
    policy run "$BASICS" 'hide ~/.aws'
    run tool 'cat .aws/config .aws/deep/key; echo x >.aws/config; echo x >>.aws/config; echo x >.aws/new
        open-via truncate .aws/config; echo x >other; mv other .aws/config'
    assert_equal "$(grep -c 'Permission denied' <<<"$output")" 7
    refute_leaked
    assert_equal "$(cat .aws/config) $(cd .aws && echo *)" "$SECRET config deep"
    assert_equal "$(events '"\(.kind) \(.action) \(.path) \(.rule)"' | head -n 1)" "file denied $PWD/.aws/config run.policy:2"
    run tool 'ls .aws/deep && stat -c %s .aws/config && cat .awsome'
    assert_equal "$(xargs <<<"$output")" "key $((${#SECRET} + 1)) $SECRET"
}

@test "the holder reads and renews a granted file, and its tools get neither the old one nor the new" {
    plant .agent/login
    policy run "$BASICS" 'local *' 'grant ~/.agent/login*'
    run fenced -u "$ALICE" HOME="$PWD" -- python3 -Sc 'import os
text = open(".agent/login").read()
print("holder has", text, flush=True)
os.system("cat .agent/login")
open(".agent/login.tmp.1f", "w").write("renewed " + text)
os.system("cat .agent/login.tmp.1f")
os.rename(".agent/login.tmp.1f", ".agent/login")
os.system("cat .agent/login")
print(open(".agent/login").read())'
    assert_equal "$(grep "$MARK" <<<"$output")" "holder has $SECRET"$'\n'"renewed $SECRET"
    assert_equal "$(grep -c 'Permission denied' <<<"$output")" 3
}

@test "dotenv: a bare name hides regular files anywhere, but no folder, nor what the fence made" {
    plant .env sub/.env key.pem .env.example venv/.env/bin/python
    policy run "$BASICS" 'hide .env *.pem'
    run tool 'cat .env sub/.env key.pem; echo x >.env; mv sub/.env sub/plain; cat sub/plain'
    assert_hidden
    assert_equal "$(<.env)" "$SECRET"
    local before
    before=$(events | wc -l)
    run tool 'set -e; cat .env.example venv/.env/bin/python; mkdir mine; echo own >mine/.env; echo more >>mine/.env
        sed -i s/own/edited/ mine/.env; mv mine moved; cat moved/.env'
    assert_equal "$(xargs <<<"$output")" "$SECRET $SECRET edited more"
    assert_equal "$(events | wc -l)" "$before"
    run tool 'cat moved/.env'
    assert_hidden
    run as_alice envfence run --quiet -p ../run.policy --show .env -- cat .env
    assert_leaked
}

@test "a wildcard stops at a slash, a variable names a folder, and show opens part of what is hidden" {
    plant a/one.key a/b/two.key named/auth .ssh/id .ssh/known_hosts
    policy run "$BASICS" 'hide ./a/*.key $THERE/auth $UNSET/a ~/.ssh ./later' 'show ~/.ssh/known_hosts'
    start_shell "$BOX" -u "$ALICE" HOME="$PWD" THERE="$PWD/named" envfence run --quiet -p ../run.policy -- sh
    plant later/file
    ask 'grep -rls pl4nted . | sort | xargs'
    assert_equal "$output" './.ssh/known_hosts ./a/b/two.key'
}

@test "a store behind a dotfile manager's links is hidden by either path" {
    plant dotfiles/aws/config dotfiles/npmrc dotfiles/kube-config dotfiles/vimrc
    mkdir .kube
    ln -s dotfiles/aws .aws
    ln -s dotfiles/npmrc .npmrc
    ln -s ../dotfiles/kube-config .kube/config
    ln -s /dev/null .history
    policy run "$BASICS" 'hide ~/.aws ~/.npmrc ~/.kube ~/.history'
    run tool 'grep -Rls pl4nted . >/dev/null; grep -Rls pl4nted .'
    assert_equal "$output" ./dotfiles/vimrc
}

@test "a file 100 levels deep is judged, with a path longer than PATH_MAX too" {
    policy run "$BASICS" 'local *' 'hide ./closed .env'
    local descend='import os, sys
os.chdir(sys.argv[1])
for level in range(100):
    os.makedirs("d" * 60, exist_ok=True)
    os.chdir("d" * 60)
os.execvp("sh", ["sh", "-c", sys.argv[2]])'
    plant closed/file open/file
    for top in closed open; do
        as_alice python3 -Sc "$descend" "$top" "echo $SECRET | tee file >.env"
    done
    run fenced -u "$ALICE" -- python3 -Sc "$descend" open 'cat file'
    assert_leaked
    run fenced -u "$ALICE" -- python3 -Sc "$descend" open 'cat .env'
    assert_hidden
    run fenced -u "$ALICE" -- python3 -Sc "$descend" closed 'cat file'
    assert_hidden
}

@test "for a tag, ~ is each user's home; a fence around it still counts; and audit only logs" {
    echo "$SECRET" | tee /home/{alice,bob}/.planted /root/.planted >/dev/null
    fence "$BASICS" 'hide ~/.planted'
    tag "$FENCE/inner" "$BASICS" 'show ~/.planted'
    run within "$FENCE/inner" cat /home/{alice,bob}/.planted /root/.planted
    assert_hidden
    assert_equal "$(fence_status .counters.file.denied)" 3
    fence 'mode audit' "$BASICS" 'hide ~/.planted'
    run inside cat /root/.planted
    assert_leaked
    assert_events 'file denied' 'file denied' 'file denied' 'file logged'
    run fence "$BASICS" 'hide ./planted'
    assert_says 'no working folder'
}

# bats test_tags=slow
@test "a file stays hidden while the daemon is dead, restarted and upgraded" {
    plant key
    fence "$BASICS" "hide $PWD/key"
    start_in "$FENCE" chrt --idle 0 reach-loop "$T/stop" read key >"$T/tally"
    stop_daemon KILL
    start_daemon
    stop_daemon
    ENVFENCE=/src/build/upgrade/envfence start_daemon
    restart_daemon
    touch "$T/stop"
    eventually has_ended "$PID"
    read_tally "$(<"$T/tally")"
    assert_holds "$leaked + $other == 0 && $refused > 0"
    run inside cat key
    assert_hidden
}

has_no_file_programs() {
    ! compgen -G "$PINS/*files-*" >/dev/null
}

# bats test_tags=slow
@test "the programs that judge files are attached only while a fence needs them" {
    unload_guard
    start_daemon
    fence "$BASICS" "show $PWD"
    has_no_file_programs
    fence "$BASICS" "hide $PWD/key"
    run -1 has_no_file_programs
    envfence untag "$FENCE"
    PATIENCE=200 eventually has_no_file_programs
}

@test "the lines that why and learn give open the file" {
    plant 'a store/key'
    policy run "$BASICS" 'hide "./a store"'
    run tool 'cat "a store/key"'
    assert_hidden
    run as_alice envfence why
    assert_says 'every tool can read this file'
    policy mended 'include ./run.policy' "$(sed -n 's/^  add: *//p' <<<"$output")"
    run as_alice envfence run -p ../mended.policy -- cat 'a store/key'
    assert_leaked
    run as_alice envfence learn -p ../run.policy -o learned.policy -- sh -c 'cat "a store/key" >/dev/null'
    grep -qF 'a store/key' learned.policy
}
