# For actionlint, and for runners.bats and npm.bats, which run their steps with these `shell:` lines.
on: push
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: ./tools/action
        with:
          package: envfence.deb
      - shell: envfence run -p ci-sealed -- bash -eo pipefail {0}
        run: npm test
      - shell: envfence run -p ci-sealed --grant "NODE_AUTH_TOKEN to */npm/bin/npm-cli.js" -- bash -eo pipefail {0}
        run: npm publish
        env:
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}
