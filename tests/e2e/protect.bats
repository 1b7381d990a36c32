# `protect`: the fence reads a path, and cannot change it in any way.
load helpers
load files

OVERLAY='mkdir $W/low $W/work $W/top && unshare -Urm sh -c "mount -t overlay -o lowerdir=$W/low,upperdir=up,workdir=$W/work none $W/top &&'

setup() {
    set_up_test
    cd w || return
}

@test "a protected file is read, and cannot be written, replaced, deleted, renamed or made unreadable" {
    put up/rc settings
    policy run "$BASICS" 'local *' 'protect ~/up/rc'
    assert_each_changes_only_unfenced 'echo x >>up/rc' 'open-via truncate up/rc' 'open-via empty up/rc' 'rm up/rc' \
        'mv up/rc $W' 'ln up/rc $W' 'echo x >$W/new; mv $W/new up/rc' 'echo x >$W/new; open-via exchange up/rc $W/new' \
        'ln -s ../../up/rc $W/link; ln -s ../up/rc $W/link2; echo x >>$W/link; echo x >>$W/link2' 'chmod 0 up/rc' 'open-via acl up/rc' \
        'mv up $W' 'chmod 0 up' 'open-via acl up' \
        'unshare -Urm sh -c "mount --bind up $W && echo x >>$W/rc"' "$OVERLAY"' echo x >>$W/top/rc"'
    local before=$(events | wc -l)
    run tool 'set -e; chmod 644 up/rc; chmod 700 up; echo x >up/rc2; cp up/rc copy; rm up/rc2; cat up/rc'
    assert_equal "$output" settings
    assert_equal "$(events | wc -l)" "$before"
}

@test "a protected path that does not exist cannot be made, nor led to by a link or a folder" {
    put up/other ''
    policy run "$BASICS" 'local *' 'protect ~/up/rc ~/up/deep/units'
    assert_each_changes_only_unfenced 'echo x >up/rc' 'mkdir up/rc' 'mkfifo up/rc' 'ln -s x up/rc' 'open-via socket up/rc' \
        'echo x >$W/a; ln $W/a up/rc' 'echo x >$W/a; mv $W/a up/rc' 'open-via tmpfile up/rc' 'unshare -Ur open-via blank up/rc' \
        'mkdir -p $W/deep/units; mv $W/deep up/' 'ln -s ../$W up/deep' "$OVERLAY"' echo x >$W/top/rc"'
    run tool 'mkdir -p up/deep/cache && echo made; mkdir up/deep/units'
    assert_line made
    assert_hidden
}

@test "a protected folder and a bare name are covered, through a dotfile manager's links too" {
    put dotfiles/units/a.service ''
    put dotfiles/b.service ''
    put sub/Makefile.local ''
    ln -s dotfiles stow
    ln -s stow/units units
    ln -s ../b.service dotfiles/units/b.service
    chown -hR "$ALICE" .
    policy run "$BASICS" 'local *' 'protect ~/units *.local'
    assert_each_changes_only_unfenced 'echo x >units/new' 'echo x >>dotfiles/units/a.service' 'echo x >>dotfiles/b.service' \
        'rm units' 'ln -sfn $W stow' 'echo x >>sub/Makefile.local' 'echo x >new.local' 'ln -s x new.local'
}

@test "with from tools, the command and its forks still can, and nothing that it starts" {
    put settings old
    policy run "$BASICS" 'local *' 'protect ~/settings from tools'
    run fenced -u "$ALICE" HOME="$PWD" -- sh -c 'echo new >settings; (echo fork >>settings); exec sed -i s/new/NEW/ settings'
    assert_equal "$(xargs <settings)" 'NEW fork'
    assert_events
    assert_each_changes_only_unfenced 'echo x >>settings' 'rm settings' 'exec sed -i s/NEW/x/ settings' \
        "envfence run -q -p $T/run.policy sh -c 'echo x >>settings'"
    run fenced -u "$ALICE" HOME="$PWD" -- sh -c 'peek ptrace $$; true'
    assert_says 'Operation not permitted'

    policy run "$BASICS" 'protect ~/settings from tools' 'protect ~/sett*'
    run fenced -u "$ALICE" HOME="$PWD" -- sh -c 'echo x >>settings'
    assert_hidden
}

@test "behind a launcher, the program that is granted the log-in counts as the command" {
    put settings old
    cp "$(type -P tee)" ../agent
    policy run "$BASICS" 'protect ~/settings from tools' "grant ~/login to $T/agent"
    run fenced -u "$ALICE" HOME="$PWD" -- sh -c 'echo new | ../agent settings; sh -c "echo tool | ../agent settings"; true'
    assert_says 'Permission denied'
    assert_equal "$(<settings)" new
}

@test "a sandbox can make and remove its empty mount points, and can put nothing into them" {
    policy run "$BASICS" 'protect ~/.mcp.json ~/hooks from tools'
    run unfenced 'unshare -Ur open-via blank .mcp.json; cat .mcp.json; rm -f .mcp.json'
    assert_equal "$output" planted
    run tool 'unshare -Ur sh -ec "open-via blank .mcp.json; mkdir hooks"; wc -c <.mcp.json; rm -rf .mcp.json hooks'
    assert_equal "$output" 0
    assert_events
    run tool 'unshare -Ur sh -c "open-via blank .mcp.json; echo x >>.mcp.json; chmod 644 .mcp.json; mkdir hooks; echo x >hooks/a"'
    assert_equal "$(find . -mindepth 1 -printf '%p %s %m\n' | grep -v '^./hooks ')" './.mcp.json 0 444'
}

@test "why explains each refusal, its line opens the path, and read-only shows without opening" {
    plant store/config store/key
    put up/rc ''
    policy run "$BASICS" 'protect ~/up/rc' 'protect ~/settings from tools' 'hide ~/store' 'show ~/store/config read-only'
    run tool 'cat store/config; rm store/config; mv up down'
    assert_leaked
    run as_alice envfence why
    assert_says "Refused: renaming of $PWD/up"
    assert_says 'leads through here'
    run tool 'echo x >settings'
    run as_alice envfence why
    assert_says 'run it outside'
    run tool 'echo x >>up/rc'
    assert_equal "$(file_events | xargs -d '\n')" \
        'delete protected config rename on-the-way up create protected-from-tools settings write protected rc'
    run as_alice envfence why
    assert_says 'rule:    run.policy:2'
    sed -n 's/^  add: *//p' <<<"$output" >>../run.policy
    run tool 'echo x >>up/rc'
    assert_ran
}

@test "for a tag it holds in every home, and audit only logs" {
    fence 'mode audit' "$BASICS" 'protect ~/.planted-rc'
    inside -u "$ALICE" mkdir /home/alice/.planted-rc
    rmdir /home/alice/.planted-rc
    fence "$BASICS" 'protect ~/.planted-rc from tools'
    run inside -u "$ALICE" mkdir /home/alice/.planted-rc
    assert_hidden
    assert_events 'file logged' 'file denied'
}
