# Who is entitled to a granted name. Trust only narrows.
load helpers

# server is a binary that prints its environment, or becomes another program; agent is one that
# starts children.
setup() {
    set_up_test
    cp /usr/bin/env server
    cp /usr/bin/dash agent
}

# with_key COMMAND...: run starts it, with KEY in the caller's environment.
with_key() {
    fenced -u "$ALICE" KEY="$SECRET" -- "$@"
}

@test "the command that run starts holds a granted name, and its children may not" {
    policy run "$BASICS" 'grant KEY'
    run with_key show-env
    assert_line "KEY=$SECRET"
    run with_key ./agent -c 'show-env; exit $?'
    assert_refused
    run with_key ./agent -c 'unset KEY; show-env; exit $?'
    assert_ran
    assert_events 'exec denied holder KEY:not-granted'
}

@test "a grant outranks allow and local, and an exact deny outranks the grant" {
    policy run "$BASICS" 'allow KEY' 'local *' 'deny K*' 'grant KEY'
    run with_key ./agent -c 'echo "has ${KEY:+it}"; show-env; exit $?'
    assert_line 'has it'
    assert_refused
    policy run "$BASICS" 'grant KEY' 'deny KEY'
    run with_key show-env
    assert_ran
    refute_leaked
}

@test "in a tagged cgroup a plain grant entitles nobody, and tag warns" {
    run fence "$BASICS" 'grant KEY'
    assert_ran
    assert_says KEY
    run inside KEY="$SECRET" show-env
    assert_refused
    assert_events 'exec denied outsider KEY:not-granted'
}

@test "a program named by to gets the name from a holder, and other programs do not" {
    policy run "$BASICS" "grant KEY to $T/server"
    run with_key ./agent -c './server; exit $?'
    assert_line "KEY=$SECRET"
    run with_key ./agent -c 'env; exit $?'
    assert_refused
}

@test "a program named by to gets the name from an outsider, but not from a mere insider" {
    fence "$BASICS" "grant KEY to $T/server"
    run inside KEY="$SECRET" ./server
    assert_line "KEY=$SECRET"
    run inside env KEY="$SECRET" ./server
    assert_refused
    assert_events 'exec denied insider KEY:not-granted'
}

@test "holding one name entitles to no other" {
    fence "$BASICS" "grant KEY to $T/agent" "grant KEY OTHER to $T/server"
    run inside KEY=1 ./agent -c "OTHER=$SECRET ./server"
    assert_refused
    run inside KEY=1 OTHER="$SECRET" ./agent -c :
    assert_refused
    run inside KEY=1 ./agent -c ./server
    assert_line KEY=1
}

@test "the children of a program named by to do not get the name; with under, all descendants do" {
    local tree=(./agent -c 'sh -c "env show-env; exit \$?"; exit $?')
    fence "$BASICS" "grant KEY to $T/agent"
    run inside KEY="$SECRET" "${tree[@]}"
    assert_refused
    fence "$BASICS" "grant KEY under $T/agent"
    run inside KEY="$SECRET" "${tree[@]}"
    assert_line "KEY=$SECRET"
    run inside KEY="$SECRET" sh -c show-env
    assert_refused
}

@test "once an exec goes without the name, neither it nor a descendant gets it back" {
    local again="KEY=$SECRET ./server"
    for line in "grant KEY to $T/server" "grant KEY under $T/server $T/agent"; do
        policy run "$BASICS" "$line"
        run with_key ./agent -c "$again"
        assert_leaked
        run with_key env -u KEY ./agent -c "export KEY=$SECRET; exec ./server"
        assert_refused
        run with_key ./agent -c "unset KEY; ./agent -c '$again; exit \$?'; exit \$?"
        assert_refused
    done
}

@test "a command that run started without the name can bring it, and its child cannot" {
    policy run "$BASICS" 'grant KEY'
    run fenced -u "$ALICE" -- env KEY="$SECRET" show-env
    assert_line "KEY=$SECRET"
    run fenced -u "$ALICE" -- sh -c "KEY=$SECRET show-env; exit"
    assert_refused
    run fenced -u "$ALICE" -- sh -c "env KEY=$SECRET show-env; exit"
    assert_refused
}

@test "the command of run keeps the name across its own execs" {
    policy run "$BASICS" 'grant KEY'
    printf '%s\n' '#!/usr/bin/env sh' 'exec env show-env' >launcher
    chmod +x launcher
    run with_key ./launcher
    assert_line "KEY=$SECRET"
    assert_events
}

@test "a script named by to keeps the name across its own execs, and its children do not" {
    printf '%s\n' '#!/usr/bin/env sh' 'show-env >/dev/null; echo "child $?"' 'exec env show-env' >wrapper
    chmod +x wrapper
    fence "$BASICS" "grant KEY to $T/wrapper"
    run inside KEY="$SECRET" ./wrapper
    assert_line 'child 126'
    assert_line "KEY=$SECRET"
}

@test "a binary named by to loses the name at its next exec, unless that program is listed too" {
    fence "$BASICS" "grant KEY to $T/server"
    run inside KEY="$SECRET" ./server printenv KEY
    assert_refused
    fence "$BASICS" "grant KEY to $T/server /usr/bin/printenv"
    run inside KEY="$SECRET" ./server printenv KEY
    assert_line "$SECRET"
}

@test "a holder keeps its grants by name when the policy is swapped, and gains none" {
    fence "$BASICS" "grant KEY to $T/agent $T/server"
    start_shell "$FENCE" KEY="$SECRET" ./agent
    fence "$BASICS" "grant AAA BBB ZZZ to $T/server" "grant KEY to $T/server"
    restart_daemon KILL
    ask ./server
    assert_line "KEY=$SECRET"
    for name in AAA BBB ZZZ; do
        ask "$name=1 ./server"
        assert_refused
    done
    # Another name in the old one's place is not the old one.
    fence "$BASICS" "grant NEW to $T/server"
    ask "unset KEY; NEW=$SECRET ./server"
    assert_refused
}
