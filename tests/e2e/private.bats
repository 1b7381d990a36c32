# private NAME: a fresh folder for each run, removed afterwards without following anything out of it.
load helpers

setup() {
    set_up_test
    policy run "$BASICS" 'private TMPDIR CACHE'
}

@test "each name gets a fresh mode-0700 folder of the user's, which is gone afterwards" {
    local show='for folder in "$TMPDIR" "$CACHE"; do stat -c "%a %U" "$folder"; ls -A "$folder"; touch "$folder/file"; done'
    run fenced -u "$ALICE" TMPDIR=/tmp -- sh -ec "$show"'; echo "$TMPDIR"; echo "$CACHE"'
    assert_equal "${lines[*]:0:2}" '700 alice 700 alice'
    local first=${lines[2]} second=${lines[3]}
    [[ $first == /var/lib/envfence/private/* && $first != "$second" ]]
    eventually test ! -e "$first" -a ! -e "$second"
    run fenced -u "$ALICE" -- printenv TMPDIR
    [[ $output != "$first" ]]
}

@test "a deep tree, and folders that the command made unreadable, are removed too" {
    run fenced -u "$ALICE" -- sh -ec 'cd "$TMPDIR"; mkdir -p locked/in "$(seq -s / 300)"
        touch locked/in/file; chmod 0 locked/in locked .; echo "$TMPDIR"'
    assert_ran
    eventually test ! -e "$output"
}

@test "emptying a private folder follows no link" {
    as_alice sh -c 'mkdir w/precious; touch w/precious/file'
    run fenced -u "$ALICE" -- sh -ec 'ln -s "$PWD/w/precious" "$TMPDIR/link"; echo "$TMPDIR"'
    assert_ran
    eventually test ! -e "$output"
    [[ -e w/precious/file ]]
}

@test "emptying a private folder enters no mount" {
    # On the private folder's own file system, where the device number does not give it away.
    local precious=$(as_alice mktemp -d /var/tmp/precious.XXXXXX)
    as_alice touch "$precious/file"
    start_shell "$BOX" -u "$ALICE" envfence run --quiet -p run.policy -- sh
    ask 'mkdir "$TMPDIR/mounted"; touch "$TMPDIR/file"; echo "$TMPDIR"'
    mount --bind "$precious" "$output/mounted"
    echo exit >&"$QUESTIONS"
    eventually test ! -e "$output/file"
    eventually has_no_children "$DAEMON_PID"
    umount "$output/mounted"
    rm -rf "${output%/*}"
    [[ -e $precious/file ]]
}

has_no_children() {
    ! pgrep -P "$1"
}

@test "a private folder is emptied as its owner, so what only root could remove stays" {
    start_shell "$BOX" -u "$ALICE" envfence run --quiet -p run.policy -- sh
    ask 'touch "$TMPDIR/file"; echo "$TMPDIR"'
    mkdir "$output/roots"
    touch "$output/roots/file"
    echo exit >&"$QUESTIONS"
    eventually test ! -e "$output/file"
    eventually has_no_children "$DAEMON_PID"
    [[ -e $output/roots/file ]]
    rm -rf "${output%/*}"
}

@test "if a private folder cannot be made, nothing starts" {
    fenced -u "$ALICE" -- true
    mount -t tmpfs -o ro full /var/lib/envfence/private
    run fenced -u "$ALICE" -- touch w/started
    umount /var/lib/envfence/private
    assert_status 125
    assert_says private
    [[ ! -e w/started ]]
    eventually has_only_fence_cgroup
}

has_only_fence_cgroup() {
    ! compgen -G "$BOX/envfence-*"
}

@test "what is left of a private folder is not emptied as root by the next daemon" {
    policy run "$BASICS" 'private FIRST SECOND'
    start_shell "$BOX" -u "$ALICE" envfence run --quiet -p run.policy -- sh
    ask 'echo "$SECOND"'
    local folder=$output
    mkdir "$folder/roots"
    touch "$folder/roots/file"
    echo exit >&"$QUESTIONS"
    eventually test ! -e "${folder%/*}/0"
    touch "$folder/hers"
    restart_daemon
    eventually test ! -e "$folder/hers"
    eventually has_no_children "$DAEMON_PID"
    [[ -e $folder/roots/file ]]
    rm -rf "${folder%/*}"
}
