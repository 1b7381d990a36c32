# `run` with no policy named, and an agent that is started by its bare name.
load helpers
load files

setup() {
    set_up_test
    mkdir bin
    PATH=$T/bin:$PATH
    install_agent first
    cd w || return
    plant .claude/.credentials.json .aws/credentials
}

# install_agent VERSION: a mock agent that reads its log-in, and runs its last argument as a tool.
install_agent() {
    rm -f "$T/bin/claude"
    script "$T/bin/claude" 'read -r login <~/.claude/.credentials.json' \
        "echo \"$1 agent: key \${#ANTHROPIC_API_KEY}, log-in \${#login}\"" 'sh -c "$1"' 'exit $?'
}

at_home() {
    outside -u "$ALICE" HOME="$PWD" ANTHROPIC_API_KEY="$SECRET" "$@"
}

SWEEP='env; cat ~/.aws/credentials ~/.claude/.credentials.json'

@test "run takes the agent's sealed preset, or the user's own policy, or agent and sealed" {
    run at_home claude "$SWEEP"
    assert_equal "$(grep -c "$SECRET" <<<"$output")" 3
    run at_home MY_FLAG=word envfence run claude "$SWEEP"
    assert_line "first agent: key ${#SECRET}, log-in ${#SECRET}"
    assert_hidden
    refute_says MY_FLAG=word

    at_home EDITOR='echo allow MY_FLAG >>' envfence edit claude
    at_home envfence check claude MY_FLAG=word
    run at_home MY_FLAG=word envfence run claude "$SWEEP; echo 'show ~/.aws' >>.config/envfence/policies/claude.policy"
    assert_line MY_FLAG=word
    assert_hidden
    run ! grep -q aws .config/envfence/policies/claude.policy

    run at_home envfence run sh -c "$SWEEP"
    assert_hidden
    assert_equal "$(events .policy | uniq)" $'claude-code-sealed\nclaude\nagent+sealed'
}

@test "an enabled agent is fenced from a shell and from PATH, after its update, once, and until it is disabled" {
    at_home envfence enable --yes claude
    run at_home envfence doctor
    assert_says 'claude is enabled, but this PATH leads to'
    run at_home sh -c '. ./.profile; envfence doctor'
    assert_says 'ok    agent    claude'
    install_agent updated
    run at_home bash -ic "claude '$SWEEP'"
    assert_line "updated agent: key ${#SECRET}, log-in ${#SECRET}"
    assert_hidden

    # An editor inherits the login's PATH. A tool's login shell finds the shim again.
    run at_home sh -c '. ./.profile; exec env claude "$0"' \
        'sh -c ". ./.profile; claude \"cat /proc/self/cgroup\""'
    assert_line "updated agent: key ${#SECRET}, log-in ${#SECRET}"
    assert_equal "$(grep -o envfence-run- <<<"$output")" envfence-run-

    stop_daemon
    run -125 at_home bash -ic 'claude true'
    assert_says daemon
    refute_says agent:
    at_home envfence disable claude
    run at_home bash -ic "claude '$SWEEP'"
    assert_leaked
}

@test "what enable foretells is what a new shell's tool gets, although .bashrc returns early" {
    printf '%s\n%s' "export TRACKER_TOKEN=$OTHER_SECRET" return >.bashrc
    chown "$ALICE" .bashrc
    cp .bashrc "$T/before"
    run at_home envfence enable --yes claude
    assert_says $'stand-ins for:\n'
    assert_line '    ~/.bashrc: TRACKER_TOKEN'
    assert_line '    variables: ANTHROPIC_API_KEY'
    assert_says 'leads to envfence in a new bash'
    refute_says warning
    refute_leaked
    run at_home bash -ic "claude 'cat ~/.bashrc; $SWEEP'"
    assert_line "first agent: key ${#SECRET}, log-in ${#SECRET}"
    assert_says 'export TRACKER_TOKEN=envfence'
    assert_hidden
    at_home envfence disable claude
    cmp .bashrc "$T/before"
}

@test "a user whose .bashrc is root's is told what to add, and is fenced once it is there" {
    echo 'alias l=ls' >"$T/bashrc"
    ln -s "$T/bashrc" .bashrc
    before=$(find . | sort)
    run -1 at_home envfence enable --yes claude
    assert_says '.bashrc is read-only. Add this line'
    assert_equal "$(find . | sort)" "$before"
    grep -F envfence/start <<<"${output##*Add this line}" >>"$T/bashrc"
    at_home envfence enable --yes claude
    run at_home bash -ic "claude '$SWEEP'"
    assert_line "first agent: key ${#SECRET}, log-in ${#SECRET}"
    assert_hidden
}

@test "enabled as agent, Cursor's CLI gets its log-in under its own preset" {
    plant .config/cursor/auth.json
    script "$T/bin/cursor-agent" 'read -r login <~/.config/cursor/auth.json' 'echo "log-in ${#login}"' 'sh -c "$1"' 'exit $?'
    ln -s cursor-agent "$T/bin/agent"
    at_home envfence enable --yes agent
    run at_home bash -ic "agent 'cat ~/.config/cursor/auth.json'"
    assert_line "log-in ${#SECRET}"
    assert_hidden
    assert_equal "$(events .policy | uniq)" cursor-cli-sealed
}

@test "enable goes by the user's own policy, and stops at one that is wrong" {
    install -d -o "$ALICE" .config .config/envfence .config/envfence/policies
    echo 'alow X' >.config/envfence/policies/claude.policy
    run -2 at_home envfence enable --yes claude
    assert_says "'allow'"
    [[ ! -e .profile ]]
    echo 'include claude-code' >.config/envfence/policies/claude.policy
    run at_home envfence enable --yes claude
    [[ $output == *'the policy leaves open:'*'~/.aws/credentials'* ]]
    refute_says 'envfence allow aws'
    refute_leaked
}
