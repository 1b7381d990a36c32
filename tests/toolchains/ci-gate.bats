# packages: tests/workloads/packages
# The toolchains preset is complete: under ci-gate a workload needs only its project's own names.
load ../e2e/helpers
load ../workloads/workloads

@test "POSIX shell pipelines work under ci-gate" {
    assert_works "$WORKLOADS/dash.sh" 'include ci-gate'
}

@test "bash works under ci-gate" {
    assert_works "$WORKLOADS/bash.sh" 'include ci-gate'
}

@test "make and gcc work under ci-gate" {
    assert_works "$WORKLOADS/make_gcc.sh" 'include ci-gate' 'local PROJECT_FLAVOUR'
}

@test "cmake, ctest and ninja work under ci-gate" {
    assert_works "$WORKLOADS/cmake.sh" 'include ci-gate' 'local PROJECT_TEST_MODE'
}

@test "git works under ci-gate" {
    assert_works "$WORKLOADS/git.sh" 'include ci-gate'
}

@test "Python works under ci-gate" {
    assert_works "$WORKLOADS/python.sh" 'include ci-gate'
}

@test "pytest works under ci-gate" {
    assert_works "$WORKLOADS/pytest.sh" 'include ci-gate' 'local MYAPP_MODE OPENAI_API_KEY'
}

@test "npm works under ci-gate" {
    assert_works "$WORKLOADS/npm.sh" 'include ci-gate'
}
