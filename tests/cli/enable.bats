# `enable`, `disable` and `edit`, as far as they need no daemon. tests/e2e/enable.bats has the rest.
load cli

setup() {
    mkdir "$BATS_TEST_TMPDIR"/{home,bin}
    BIN=$BATS_TEST_TMPDIR/bin
    cd "$BATS_TEST_TMPDIR/home" || return
    printf '#!/bin/sh\necho "the agent ran"\n' | tee "$BIN/claude" >"$BIN/codex"
    chmod +x "$BIN"/*
    SHIMS=$PWD/.local/share/envfence/bin
}

mine() {
    at_home PATH="$BIN:/usr/bin:/bin" "$@"
}

snapshot() {
    find . -printf '%p %y %m %l\n' -type f -exec sha256sum {} \; | sort
}

@test "enable shows its line first, and changes nothing without a yes" {
    echo 'alias l=ls' >.bashrc
    before=$(snapshot)
    run mine enable claude </dev/null
    expect 1 'start.sh'
    expect 1 "$PWD/.bashrc"
    expect 1 --yes
    same "$(snapshot)" "$before"
}

@test "disable leaves no trace, however the start-up files were saved" {
    mkdir dotfiles
    printf 'no line break' >.bashrc
    printf 'a=1\r\n' >dotfiles/zshrc
    ln -s dotfiles/zshrc .zshrc
    install -m 600 /dev/null .bash_profile
    before=$(snapshot)
    for agent in claude codex claude; do
        mine enable --yes "$agent"
    done
    same "$(grep -c 'envfence enable' .bashrc)" 1
    mine disable claude
    [[ -x $SHIMS/codex && ! -e $SHIMS/claude ]]
    mine disable codex
    same "$(snapshot)" "$before"
    run mine disable codex
    expect 1 'codex is not enabled'
}

@test "disable keeps what was added to a start-up file since" {
    mine enable --yes claude
    echo 'export MINE=1' >>.profile
    mine disable claude
    same "$(<.profile)" 'export MINE=1'
}

@test "in bash, zsh and fish the name reaches envfence, which with no daemon says so and starts nothing" {
    [[ ! -e /run/envfence ]] || skip 'this host has a daemon'
    mine enable --yes claude
    # An installer puts its folder first afterwards.
    echo "PATH=$BIN:\$PATH" | tee -a .bashrc >>.zshrc
    echo "set -gx PATH $BIN \$PATH" >>.config/fish/config.fish
    for shell in 'bash -ic' 'zsh -ic' 'fish -ic' 'sh -lc'; do
        # shellcheck disable=SC2086 # a shell and its options
        run env -i HOME="$PWD" TERM=dumb PATH="$BIN:/usr/bin:/bin" setsid -w $shell claude </dev/null
        expect 125 daemon
        [[ $output != *'the agent ran'* ]]
    done
}

@test "only a command on PATH can be enabled" {
    run mine enable --yes absent
    expect 1 'there is no absent on PATH'
    for name in ../claude 'a b' 'x;y' envfence ''; do
        run mine enable --yes "$name"
        expect 2 'NAME is'
    done
    [[ ! $(ls -A) ]]
}

@test "edit starts from the default, and saves the change" {
    run mine EDITOR='echo "allow MY_FLAG" >>' edit claude
    expect 0 Saved
    grep -qx 'include claude-code-sealed' .config/envfence/policies/claude.policy
    mine check .config/envfence/policies/claude.policy MY_FLAG=word
    run mine check claude-code-sealed MY_FLAG=word
    expect 1
    mine EDITOR=true edit make
    grep -qx 'include agent sealed' .config/envfence/policies/make.policy
}

@test "edit accepts no policy that does not compile, and loses neither the old text nor the new" {
    mine EDITOR=true edit claude
    cp .config/envfence/policies/claude.policy before
    run mine EDITOR='echo "alow MY_FLAG" >>' edit claude </dev/null
    expect 2 "'allow'"
    grep -qx 'alow MY_FLAG' "${output##* is in }"
    run mine EDITOR=false edit claude
    expect 1 'the editor failed'
    cmp before .config/envfence/policies/claude.policy
}
