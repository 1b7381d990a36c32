# packages: tests/workloads/packages
# The workloads that take minutes under emulation. tests/e2e/workloads.bats has the others.
load ../e2e/helpers
load ../e2e/server-token
load ../workloads/workloads

@test "Python works, with a virtual environment and pip" {
    assert_works "$WORKLOADS/python.sh" 'include agent sealed'
}

@test "npm scripts and npx work" {
    assert_works "$WORKLOADS/npm.sh" 'include agent sealed'
}

@test "server-token: one server's tree has the token through npx itself" {
    assert_only_tracker_has_token 'npx --offline --no-update-notifier server tracker'
}
