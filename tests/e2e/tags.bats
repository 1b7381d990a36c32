# tag, untag, reload and status.
load helpers

is_not_listed() {
    [[ ! $(fence_status .cgroup) ]]
}

@test "status shows a tag with its policy, mode, owner and counters" {
    fence "$BASICS"
    run inside TOKEN="$SECRET" show-env
    run inside cat /proc/1/environ
    assert_equal "$(fence_status '[.policy, .mode, .owner, .origin, .counters.exec.denied,
        .counters.environ.denied, .counters.memory.denied]')" '["fence","enforce",0,"tag",1,1,0]'
    run envfence status
    assert_ran
    assert_says "${FENCE#"$CGROUPS"}"
}

@test "tagging again swaps the policy, and untag lifts it" {
    fence "$BASICS" 'allow FIRST'
    fence "$BASICS" 'allow SECOND'
    run inside FIRST=1 show-env
    assert_refused
    run inside SECOND=1 show-env
    assert_ran
    envfence untag "$FENCE"
    run inside TOKEN="$SECRET" show-env
    assert_leaked
    is_not_listed
    run envfence untag "$FENCE"
    assert_status 1
}

@test "a tag goes with its cgroup, and a new cgroup of that name is untagged" {
    fence "$BASICS"
    rmdir "$FENCE"
    mkdir "$FENCE"
    run inside TOKEN="$SECRET" show-env
    assert_leaked
    eventually is_not_listed
}

@test "a bad policy leaves the tag as it was" {
    fence "$BASICS"
    run fence 'alow *'
    assert_status 2
    assert_says fence.policy:1
    run inside TOKEN="$SECRET" show-env
    assert_refused
}

@test "the root cgroup, an ordinary folder and a missing one cannot be tagged" {
    policy open 'allow *'
    run envfence tag "$CGROUPS" -p open.policy
    assert_status 1
    assert_says 'the root cgroup'
    for folder in "$T" "$BOX/missing"; do
        run envfence tag "$folder" -p open.policy
        assert_holds "$status == 1 || $status == 2"
        assert_says "$folder"
    done
    assert_equal "$(envfence status --json | jq '[.fences[] | select(.policy == "open")]')" '[]'
}

@test "a cgroup that holds PID 1 cannot be tagged" {
    policy open 'allow *'
    mkdir "$FENCE/init"
    move 1 "$FENCE/init"
    run envfence tag "$FENCE" -p open.policy
    move 1 "$CGROUPS"
    assert_status 1
    envfence tag "$FENCE" -p open.policy
}

@test "reload applies an edited policy" {
    fence "$BASICS" 'allow FIRST'
    policy fence "$BASICS" 'allow SECOND'
    run inside SECOND=1 show-env
    assert_refused
    cd /
    envfence reload
    run inside SECOND=1 show-env
    assert_ran
    run inside FIRST=1 show-env
    assert_refused
}

@test "reload changes nothing if one of the policies is bad" {
    fence "$BASICS"
    tag "$BOX/other" "$BASICS"
    policy fence "$BASICS" 'allow TOKEN'
    policy other 'mode enforec'
    run envfence reload
    assert_holds "$status == 1 || $status == 2"
    assert_says other.policy:1
    run inside TOKEN="$SECRET" show-env
    assert_refused
}

@test "a policy that root loads by name is refused if others can write it" {
    local file=/etc/envfence/policies/writable.policy
    mkdir -p "${file%/*}"
    echo "$BASICS" >"$file"
    chmod 666 "$file"
    run envfence tag "$FENCE" -p writable
    assert_says "$file"
    is_not_listed
    chmod 644 "$file"
    chown "$ALICE" "$file"
    run envfence tag "$FENCE" -p writable
    assert_says "$file"
    is_not_listed
    chown 0 "$file"
    envfence tag "$FENCE" -p writable
    run inside TOKEN="$SECRET" show-env
    assert_refused
}

@test "a policy in the working directory is not picked up by its name" {
    policy base 'allow *'
    envfence tag "$FENCE" -p base
    run inside TOKEN="$SECRET" show-env
    assert_refused
}
