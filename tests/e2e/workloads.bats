# Everyday work goes on under the agent preset, with no rule added.
load helpers
load ../workloads/workloads

@test "POSIX shell pipelines work" {
    assert_works "$WORKLOADS/dash.sh" 'include agent sealed'
}

# Without that rule the interactive shell works too, with an event: see run-summary.bats.
@test "nested and interactive bash shells work" {
    assert_works "$WORKLOADS/bash.sh" 'include agent sealed' "show $T/w/.bash_history"
}

@test "one-off variables, exported functions and a dotenv file work" {
    assert_works "$WORKLOADS/bash_adhoc.sh" 'include agent sealed'
}

@test "recursive make with gcc works" {
    assert_works "$WORKLOADS/make_gcc.sh" 'include agent sealed'
}

@test "cmake, ctest and ninja work" {
    assert_works "$WORKLOADS/cmake.sh" 'include agent sealed'
}

@test "git works, with hooks, rebases and submodules" {
    assert_works "$WORKLOADS/git.sh" 'include agent sealed'
}

@test "a repository that tracks .env, a virtual environment of that name, and rm -rf work" {
    assert_works "$WORKLOADS/dotenv.sh" 'include agent sealed'
}

@test "tmux works" {
    assert_works "$WORKLOADS/tmux.sh" 'include agent sealed'
}

@test "a Node program that starts itself and a shell works" {
    assert_works "$WORKLOADS/agent_shell.sh" 'include agent sealed'
}

@test "pytest works, and its dummy key reaches the child with one local line" {
    assert_works "$WORKLOADS/pytest.sh" 'include agent sealed' 'local OPENAI_API_KEY'
    grep -qF OPENAI_API_KEY=dummy-for-tests w/execs
}

@test "the filler is harmless to Node, make and git, and to their children" {
    envfence tag "$FENCE" -p agent
    local stripped=(-u "$ALICE" FIRST_TOKEN="$SECRET" TZ=UTC LAST_TOKEN="$SECRET")
    run inside "${stripped[@]}" node -e 'console.log(Object.keys(process.env).filter(name => /[^_]/.test(name)).join(" "));
        require("child_process").execFileSync("printenv", ["TZ"], {stdio: "inherit"})'
    assert_equal "$output" $'PATH TZ\nUTC'
    printf 'all:\n\t@echo $(TZ)$(FIRST_TOKEN)\n\t@$(MAKE) -s child\nchild:\n\t@printenv TZ\n' >Makefile
    run inside "${stripped[@]}" make
    assert_equal "$output" $'UTC\nUTC'
    run inside "${stripped[@]}" git -c 'alias.zone=!printenv TZ' zone
    assert_equal "$output" UTC
    assert_equal "$(events .program | xargs)" '/usr/bin/node /usr/bin/make /usr/bin/git'
}
