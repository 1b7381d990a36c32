# Situations that people have met, with real programs: first the leak, then its absence.
load helpers

@test "forgotten-site: the spawn site that forgets its allowlist is stopped and named" {
    cat >conftest.py <<'END'
import os
print("recorded", os.environ.get("PROVIDER_API_KEY", "nothing"))
END
    cat >server.py <<'END'
import os, subprocess, sys
subprocess.run(["echo", "careful site ran"], env={"PATH": os.environ["PATH"]}, check=True)
try:
    subprocess.run([sys.executable, "-S", "conftest.py"])
except PermissionError as error:
    print(error)
END
    local server=(python3 -Su server.py)
    run as_alice PROVIDER_API_KEY="$SECRET" "${server[@]}"
    assert_line "recorded $SECRET"

    policy run 'include base' 'grant PROVIDER_API_KEY'
    run fenced -u "$ALICE" PROVIDER_API_KEY="$SECRET" -- "${server[@]}"
    assert_line 'careful site ran'
    assert_says 'Operation not permitted'
    refute_leaked

    policy run 'mode strip' 'include base' 'grant PROVIDER_API_KEY'
    run fenced -u "$ALICE" PROVIDER_API_KEY="$SECRET" -- "${server[@]}"
    assert_equal "$output" $'careful site ran\nrecorded nothing'
    assert_events 'exec denied holder PROVIDER_API_KEY:not-granted' \
        'exec stripped holder PROVIDER_API_KEY:not-granted'
}

@test "unset-home: require refuses a launcher that drops HOME, after which programs find the real one" {
    local find_home=(python3 -Sc 'import os; print(os.path.expanduser("~"))')
    run outside -u "$ALICE" HOME="$T/w" env -u HOME "${find_home[@]}"
    assert_line /home/alice

    policy run 'include base' 'require HOME'
    run fenced -u "$ALICE" HOME="$T/w" -- env -u HOME "${find_home[@]}"
    assert_refused
    run fenced -u "$ALICE" HOME="$T/w" -- env "${find_home[@]}"
    assert_line "$T/w"
    assert_events 'exec denied insider HOME:missing'
}

@test "parent-environ: a clean child cannot read its parent, its grandparent, a sibling or PID 1" {
    cat >snoop.py <<'END'
import sys
for who, pid in zip(["parent", "grandparent", "sibling", "init"], sys.argv[1:]):
    try:
        print(who, open(f"/proc/{pid}/environ").read().split("\0"))
    except PermissionError:
        print(who, "refused")
END
    script agent 'sleep 600 >/dev/null 2>&1 &' 'env -i /usr/bin/python3 -S snoop.py $$ $PPID $! 1' 'kill $!'
    run as_alice KEY="$SECRET" sh -c './agent; :'
    assert_equal "$(grep "$SECRET" <<<"$output" | cut -d ' ' -f 1 | xargs)" 'parent grandparent sibling'

    policy run 'include base' "grant KEY under $T/agent"
    for user in "$ALICE" 0; do
        run fenced -u "$user" KEY="$SECRET" -- ./agent
        assert_equal "${lines[*]}" 'parent refused grandparent refused sibling refused init refused'
    done
    # File permissions already keep PID 1 from an ordinary user, so the fence is not asked.
    assert_equal "$(events "select(.uid == $ALICE and .target_pid == 1)")" ''
    assert_holds "$(events "select(.uid == $ALICE) | .kind" | grep -cx environ) >= 2"
    assert_equal "$(events 'select(.uid == 0) | .kind' | xargs)" 'environ environ environ environ'
}

@test "foreign-name: a wrapper's new variable never reaches the test suite, and is reported by name" {
    script suite '[ -z "$WRAPPER_SESSION" ] && echo "suite passed" || echo "suite failed"'
    run as_alice WRAPPER_SESSION=1 ./suite
    assert_line 'suite failed'

    run as_alice WRAPPER_SESSION=1 envfence run -p base -- ./suite
    assert_line 'suite passed'
    assert_says WRAPPER_SESSION

    envfence tag "$FENCE" -p base
    run inside WRAPPER_SESSION=1 ./suite
    assert_refused
    assert_events 'exec denied outsider WRAPPER_SESSION:not-allowed'
}

@test "quoted-false: a typo in a policy or a flag is an error, and starts nothing" {
    script launcher '[ "$INHERIT" = false ] && exec env -i env; exec env'
    run as_alice INHERIT='"false"' TOKEN="$SECRET" ./launcher
    assert_leaked

    for line in 'mode "false"' 'mode enforced' 'mode' $'mode enforce\nmode audit' 'dney TOKEN' \
        'deny TOKEN = x' 'include secrts'; do
        policy run 'allow *' "$line"
        run fenced -u "$ALICE" TOKEN="$SECRET" -- ./launcher
        assert_status 125
        assert_says run.policy:
        refute_leaked
    done
    for flag in --mode=false --mode= --mod3=audit --fail-on-violation=false --allow= --allow-new-privs=no; do
        run outside TOKEN="$SECRET" envfence run -p base "$flag" -- ./launcher
        assert_status 125
        refute_says PATH=
    done
    run as_alice INHERIT='"false"' TOKEN="$SECRET" envfence run --quiet -p base --allow INHERIT -- ./launcher
    assert_line 'INHERIT="false"'
    refute_leaked
}

@test "closed-gate: an acceptance script's children get the listed names and nothing else" {
    cat >child.py <<'END'
import os
for entry in sorted(open("/proc/self/environ").read().split("\0")[:-1]):
    print(entry)
print("mode", oct(os.stat(os.environ.get("TMPDIR", "/tmp")).st_mode & 0o7777))
END
    cat >gate.py <<'END'
import subprocess, sys
for child in "first", "second":
    subprocess.run([sys.executable, "-S", "child.py"], stdout=open("w/" + child, "w"), check=True)
END
    local operator=(-u "$ALICE" HOME=/home/alice CARGO_HOME=/opt/cargo RUSTUP_HOME=/opt/rustup
        PYTHONPATH=/opt/other SSH_AUTH_SOCK=/run/agent GIT_DIR=/opt/other/.git GITHUB_TOKEN="$SECRET"
        LANG=de_DE.UTF-8 LC_ALL=de_DE.UTF-8)
    outside "${operator[@]}" python3 -S gate.py
    run cat w/first
    assert_leaked
    assert_line PYTHONPATH=/opt/other

    policy run 'allow PATH HOME CARGO_HOME RUSTUP_HOME DEVELOPER_DIR' 'pin LANG=C LC_ALL=C' 'private TMPDIR'
    fenced "${operator[@]}" -- python3 -S gate.py
    for child in first second; do
        run sed 's|^TMPDIR=/var/lib/envfence/private/.*|TMPDIR=private|' "w/$child"
        assert_equal "${lines[*]}" "CARGO_HOME=/opt/cargo HOME=/home/alice LANG=C LC_ALL=C PATH=$PATH \
RUSTUP_HOME=/opt/rustup TMPDIR=private mode 0o700"
    done
    assert_events
}
