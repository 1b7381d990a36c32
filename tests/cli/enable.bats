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

# With inodes and link counts: a file that has been replaced by its like is not the same.
snapshot() {
    find . -printf '%p %y %m %l\n' -type f -printf '%p %i %n\n' -exec sha256sum {} \; | sort
}

# in_shell 'SHELL OPTIONS' SCRIPT [NAME=VALUE...]
in_shell() {
    # shellcheck disable=SC2086 # a shell and its options
    env -i HOME="$PWD" TERM=dumb PATH="$BIN:/usr/bin:/bin" "${@:3}" setsid -w $1 "$2" </dev/null
}

# assert_fenced 'SHELL OPTIONS' [NAME=VALUE...]: the name reaches `run`, which has no daemon.
assert_fenced() {
    [[ ! -e /run/envfence ]] || skip 'this host has a daemon'
    run in_shell "$1" claude "${@:2}"
    expect 125 daemon
    [[ $output != *'the agent ran'* ]]
}

# for_each_shell FUNCTION: calls it in a new home, in which SHELL_NAME has been started before, with
# RC as the path of that shell's start-up file.
for_each_shell() {
    for SHELL_NAME in bash zsh fish; do
        echo "in $SHELL_NAME"
        mkdir "$BATS_TEST_TMPDIR/$SHELL_NAME"
        cd "$BATS_TEST_TMPDIR/$SHELL_NAME" || return
        RC=.${SHELL_NAME}rc
        [[ $SHELL_NAME != fish ]] || RC=.config/fish/config.fish
        [[ $SHELL_NAME != zsh ]] || touch "$RC"
        in_shell "$SHELL_NAME -ic" true
        rm -f "$RC"
        "$1"
    done
}

# The line that the last `run` told the user to add.
advised_line() {
    grep -F envfence/start <<<"${output##*Add this line}" | head -n 1
}

# assert_round_trip [NAME=VALUE...]: for a new shell with those variables.
assert_round_trip() {
    local before
    before=$(snapshot)
    mine enable --yes claude
    mine disable claude
    same "$(snapshot)" "$before"
    # Apart from that, since `run` leaves files of its own.
    mine enable --yes claude
    assert_fenced "$SHELL_NAME -ic" "$@"
    mine disable claude
}

# assert_refusal TEXT
assert_refusal() {
    local before
    before=$(snapshot)
    run mine enable --yes claude
    expect 1 "$1"
    expect 1 'nothing was changed'
    same "$(snapshot)" "$before"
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
        assert_fenced "$shell"
    done
}

@test "enable says before it asks what it found and what tools will get, by name and place" {
    mkdir -p shop .claude .ssh
    echo 'export TRACKER_TOKEN=pl4nted-5c1e08d7b2' >.bashrc
    echo 'API_TOKEN=pl4nted-2b8d6f1a94' >shop/.env
    echo '{"accessToken": "pl4nted-91c4e7a05d"}' >.claude/.credentials.json
    touch .ssh/id_ed25519
    before=$(snapshot)
    run mine GH_TOKEN=pl4nted-e93a7f04c6 ANTHROPIC_API_KEY=pl4nted-7f3a9c51e2 enable claude </dev/null
    expect 1 'under the policy claude-code-sealed'
    expect 1 $'5 secrets,\nin 3 files and 2 variables'
    expect 1 $'will not get them:\n    ~/.claude/.credentials.json: accessToken\n    variables: ANTHROPIC_API_KEY'
    expect 1 $'Neither the agent nor its tools will get:\n    ~/.ssh'
    same "$(sed -n '/will get stand-ins/,/^$/p' <<<"$output" | tail -n +2 | sort | xargs)" \
        'variables: GH_TOKEN ~/.bashrc: TRACKER_TOKEN ~/shop/.env: API_TOKEN'
    same "$(snapshot)" "$before"
}

@test "enable says that tools can read a secret which git has committed" {
    mkdir shop
    echo 'api_token: pl4nted-2b8d6f1a94' >shop/settings.yml
    in_shell 'sh -c' 'cd shop && git init -q && git add . && git -c user.name=a -c user.email=a@b.test commit -qm a'
    run env -i -C shop HOME="$PWD" PATH="$BIN:/usr/bin:/bin" "$ENVFENCE" enable claude </dev/null
    expect 1 $'the policy leaves open:\n    ~/shop/settings.yml: api_token'
}

@test "enable names the allows that apply on this host, and says that sudo has none" {
    allows() {
        run at_home PATH="$BIN" enable claude </dev/null
        sed -n 's/^    envfence allow \([a-z]*\).*/\1/p' <<<"$output" | xargs
    }
    same "$(allows)" ''
    for program in docker psql mysql redis-cli aws kubectl gcloud sudo; do
        cp "$BIN/claude" "$BIN/$program"
    done
    mkdir .ssh
    echo '//registry.npmjs.org/:_authToken=pl4nted-91c4e7a05d' >.npmrc
    same "$(allows)" 'docker postgres mysql redis aws kubectl gcloud publish ssh'
    run mine enable claude </dev/null
    expect 1 'sudo never works in a fence'
    rm -r "$BIN"/{docker,psql,mysql,redis-cli,aws,kubectl,gcloud,sudo} .npmrc .ssh
    echo 'db.test:5432:shop:me:pl4nted-91c4e7a05d' >.pgpass
    same "$(allows)" postgres
    run at_home PATH="$BIN" enable claude </dev/null
    [[ $output != *sudo* ]]
}

@test "a file with no final line break is given back so, and a line that is appended later runs" {
    check() {
        printf 'alias l=ls' >"$RC"
        assert_round_trip
        mine enable --yes claude
        echo 'echo appended' >>"$RC"
        run in_shell "$SHELL_NAME -ic" true
        expect 0 appended
        mine disable claude
        same "$(cat -E "$RC")" $'alias l=ls$\necho appended$'
    }
    for_each_shell check
}

@test "a file that ends in a backslash still means what it did" {
    check() {
        printf 'echo one \\\n' >"$RC"
        assert_round_trip
        mine enable --yes claude
        same "$(in_shell "$SHELL_NAME -ic" true 2>/dev/null)" one
    }
    for_each_shell check
}

@test "a file that returns early, always or only in some terminals, still fences the agent" {
    check() {
        printf '%s\n' "export PATH=\"$BIN:\$PATH\"" return >"$RC"
        assert_round_trip
        printf '%s\n' '#!/bin/sh' 'test "$TERM_PROGRAM" = vscode && return' true >"$RC"
        assert_round_trip TERM_PROGRAM=vscode
        mine enable --yes claude
        same "$(head -n 1 "$RC")" '#!/bin/sh'
    }
    for_each_shell check
}

@test "a shell that becomes another program passes the shims on, and enable does not claim to have checked it" {
    echo 'exec env' >.bashrc
    run mine enable --yes claude
    expect 0 'could not check a new bash'
    expect 0 'leads to envfence in a new sh.'
    run in_shell 'bash -ic' true
    expect 0 "PATH=$SHIMS:"
}

@test "a hard link and a symbolic link stay what they are" {
    check() {
        echo 'alias l=ls' >kept
        ln kept "$RC"
        assert_round_trip
        ln -sf "$PWD/kept" "$RC"
        assert_round_trip
    }
    for_each_shell check
}

@test "two start-up files that are one get the line once" {
    echo 'alias l=ls' >.bashrc
    ln .bashrc .bash_profile
    ln -s .bashrc .zshrc
    SHELL_NAME=bash assert_round_trip
    mine enable --yes claude
    same "$(grep -c envfence/start .bashrc)" 1
}

@test "for a dangling link nothing is changed, and enable says what to add" {
    check() {
        mkdir dotfiles
        ln -s "$PWD/dotfiles/rc" "$RC"
        assert_refusal "$PWD/$RC is a link that leads nowhere. Add this line"
        advised_line >dotfiles/rc
        assert_round_trip
    }
    for_each_shell check
}

@test "for a read-only file, as under Nix, nothing is changed until the user has added the line" {
    check() {
        mkdir store
        install -m 444 <(echo 'alias l=ls') store/rc
        ln -s "$PWD/store/rc" "$RC"
        assert_refusal "$PWD/$RC is read-only. Add this line"
        install -m 444 <(advised_line) store/rc
        assert_round_trip
    }
    for_each_shell check
}

@test "a read-only file is no obstacle if it reads one that has the line" {
    install -m 444 <(echo '. ~/.profile; . ~/.bashrc') .bash_profile
    SHELL_NAME=bash assert_round_trip
    mine enable --yes claude
    assert_fenced 'bash -lic'
}

@test "a read-only folder, a device and a file that is not text are left alone" {
    mkdir -p .config/fish/conf.d
    in_shell 'fish -ic' true
    rm -f .config/fish/config.fish
    chmod a-w .config/fish
    ln -s /dev/null .bashrc
    printf 'a\0=\0' >.zshrc
    assert_refusal 'config.fish would be in a read-only folder. Add'
    chmod u+w .config/fish
    expect 1 '.bashrc is no regular file. Add'
    expect 1 '.zshrc is not plain text. Add'
}

@test "an alias that goes past the shim is named, and one that only adds an option works" {
    check() {
        printf '%s\n' true "alias claude=$BIN/claude" >"$RC"
        assert_refusal "$PWD/$RC:2 defines claude"
        echo "alias claude='claude --verbose'" >"$RC"
        assert_round_trip
    }
    for_each_shell check
}

@test "zsh's files are found where .zshenv says" {
    mkdir zsh
    echo 'ZDOTDIR=~/zsh' >.zshenv
    touch zsh/.zshrc
    in_shell 'zsh -ic' true
    SHELL_NAME=zsh assert_round_trip
}

@test "a write that fails halfway takes back the files before it, and an earlier enable stays" {
    echo 'alias l=ls' >.bashrc
    mine enable --yes codex
    printf '#%04080d\n' 0 >.bash_login
    before=$(snapshot | grep -v local/share/envfence/)
    kept=$(cat .local/share/envfence/{changed,made,start.sh})
    echo 'alias l=ls' >.bash_profile
    run prlimit --fsize=4096 env -i HOME="$PWD" PATH="$BIN:/usr/bin:/bin" "$ENVFENCE" enable --yes claude
    expect 1 "cannot change $PWD/.bash_login: File too large"
    expect 1 'nothing was changed'
    same "$(<.bash_profile)" 'alias l=ls'
    rm .bash_profile
    same "$(snapshot | grep -v local/share/envfence/)" "$before"
    same "$(cat .local/share/envfence/{changed,made,start.sh})" "$kept"
    same "$(ls "$SHIMS")" codex
}

@test "an interruption while a shell is tried takes all back" {
    echo 'kill -TERM $PPID; sleep 60' >.bashrc
    before=$(snapshot)
    run mine enable --yes claude
    expect 143 'nothing was changed'
    same "$(snapshot)" "$before"
}

@test "disable keeps a start-up file that the user has since moved and linked, or made read-only" {
    mine enable --yes claude
    sleep 0.1
    mv .profile kept
    ln -s kept .profile
    chmod a-w .bashrc
    run mine disable claude
    expect 0 "$PWD/.bashrc is read-only, so envfence's line stays"
    [[ -L .profile && -f kept && ! -s kept ]]
    run in_shell 'bash -ic' claude
    expect 0 'the agent ran'
}

# enable_as_released: what release 0.1.0 wrote for these three start-up files.
enable_as_released() {
    local line='if [ -r ~/.local/share/envfence/start.sh ]; then . ~/.local/share/envfence/start.sh; fi # envfence enable'
    mkdir -p "$SHIMS"
    touch "$SHIMS"/{claude,../start.sh,../start.fish}
    printf '\n%s' "$line" >>.bashrc
    echo "$line" | tee -a .profile >>.zshrc
    printf '%s\n' "$PWD"/{.bashrc,.profile} | cat - <(printf %s "$PWD/.zshrc") >"$SHIMS/../changed"
    printf '%s\n' "$PWD"/{.local{,/share{,/envfence{,/bin}}},.profile} | cat - <(printf %s "$PWD/.zshrc") >"$SHIMS/../made"
}

@test "what release 0.1.0 wrote is disabled cleanly, also after this one has enabled another agent" {
    printf 'no=break' >.bashrc
    ln -s absent .zshrc
    before=$(snapshot)
    enable_as_released
    mine disable claude
    same "$(snapshot)" "$before"

    enable_as_released
    mine enable --yes codex
    mine disable claude
    mine disable codex
    same "$(snapshot)" "$before"

    enable_as_released
    echo 'export MINE=1' >>.bashrc
    mine disable claude
    same "$(<.bashrc)" $'no=break\nexport MINE=1'
}

@test "agent gets Cursor's preset only where it is a link to Cursor's CLI" {
    cp "$BIN/claude" "$BIN/agent"
    cp "$BIN/claude" "$BIN/cursor-agent"
    run mine enable agent </dev/null
    expect 1 'under the policy agent+sealed'
    ln -sf cursor-agent "$BIN/agent"
    run mine enable --yes cursor-agent
    expect 0 'run `envfence enable agent` too'
    run mine enable --yes agent
    expect 0 'under the policy cursor-cli-sealed'
    [[ $output != *' too'$'\n'* ]]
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
