# What `run` says at its start and end, and how `why` and `status` give it again.
load helpers

setup() {
    set_up_test
    policy run 'include agent' 'grant MODEL_KEY'
}

# agent SCRIPT [OPTION...]
agent() {
    as_alice LS_COLORS=x AAA_SETTING=1 NPM_TOKEN="$SECRET" MODEL_KEY="$SECRET" \
        envfence run -p run.policy "${@:2}" sh -c "$1"$'\nexit $?'
}

@test "the start line names what matters first and counts noise, and why and status repeat it inside" {
    local line='withheld NPM_TOKEN AAA_SETTING and 1 more; MODEL_KEY is kept from tools'
    run agent 'envfence status; envfence why'
    assert_line "envfence: $line"
    assert_equal "$(grep -cF "$line" <<<"$output")" 3
    [[ $(grep '^  AAA_SETTING' <<<"$output") == *'add: allow AAA_SETTING' ]]
    [[ $(grep '^  NPM_TOKEN' <<<"$output") == *'add: allow NPM_TOKEN '*'gives a secret away'* ]]
    refute_says LS_COLORS
    refute_leaked
}

@test "stripping the agent's key and a ps are no violations in the summary or for why, and are for CI" {
    run agent 'ps e -A >/dev/null'
    assert_ran
    refute_says violation
    assert_equal "$(events .kind | sort -u)" $'environ\nexec'
    run -1 agent 'ps e -A >/dev/null' --fail-on-violation
    assert_says 'violations in this run'

    run agent 'sh -c "MY_TOKEN=1 show-env; ps e -A" >/dev/null; envfence why'
    assert_line '  add:     local MY_TOKEN'
    assert_says ' 1 violation in this run'
    refute_says 'grant MODEL_KEY'
}

@test "a shell that goes without its history is no violation, and a tool that reads it is one" {
    echo "export TOKEN=$SECRET" >w/.bash_history
    run outside -u "$ALICE" HOME="$T/w" envfence run -- bash --norc -i <<<history
    assert_ran
    refute_leaked
    refute_says refused
    assert_equal "$(events .path | sort -u)" "$T/w/.bash_history"
    run outside -u "$ALICE" HOME="$T/w" envfence run -- cat w/.bash_history
    refute_leaked
    assert_says 'the fence refused 1 thing'
}

@test "after a run, why explains what it withheld and not an earlier run's refusal" {
    agent 'sh -c "MY_TOKEN=1 show-env"'
    agent true
    run as_alice envfence why
    assert_says 'add: allow AAA_SETTING'
    refute_says MY_TOKEN
    run as_alice envfence why MY_TOKEN
    assert_line '  add:     local MY_TOKEN'
}

@test "why tells of a setuid program that could not gain its rights" {
    install -m 4755 /usr/bin/id become-root
    assert_equal "$(as_alice ./become-root -u)" 0
    run agent './become-root -u; envfence why'
    assert_line "$ALICE"
    assert_says 'Ran without its rights: become-root, a setuid program'
}
