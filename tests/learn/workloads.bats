# packages: tests/workloads/packages
# guest: --timeout 3600
# A policy that is learned from a workload runs it under enforce, and keeps secrets out.
load ../e2e/helpers
load learn

@test "it learns POSIX shell pipelines" {
    assert_learns dash.sh
}

@test "it learns nested and interactive bash shells" {
    assert_learns bash.sh
}

@test "it learns one-off variables and exported functions" {
    assert_learns bash_adhoc.sh
}

@test "it learns recursive make with gcc" {
    assert_learns make_gcc.sh
}

@test "it learns git, whose hashes differ on the second run" {
    assert_learns git.sh
}

@test "it learns tmux" {
    assert_learns tmux.sh
}

@test "it learns a Node program that starts itself and a shell" {
    assert_learns agent_shell.sh
}

@test "it learns pytest, with its dummy key" {
    assert_learns pytest.sh
}

@test "it learns cmake, ctest and ninja" {
    assert_learns cmake.sh
}

@test "it learns npm scripts and npx" {
    assert_learns npm.sh
}

@test "it learns Python, with a virtual environment and pip" {
    assert_learns python.sh
}
