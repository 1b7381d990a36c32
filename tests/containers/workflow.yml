# For actionlint, and for runners.bats and npm.bats, which take the lines with `envfence` from here.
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
      - run: envfence run -p ci-sealed --grant NODE_AUTH_TOKEN -- npm publish
        env:
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}
