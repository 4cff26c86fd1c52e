# Untested on GitHub. The runner needs evertest on its PATH and a way to the server.
name: evertest
on:
  push:
    branches: [main]
  schedule:
    - cron: "0 6 * * 1"
env:
  SERVER: https://evertest.internal:7418
jobs:
  # Each build that is deployed: the server judges by it, and learns which tests were adopted.
  baseline:
    if: github.event_name == 'push'
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - run: evertest baseline --server "$SERVER"
        env:
          EVERTEST_TOKEN: ${{ secrets.EVERTEST_CI_TOKEN }}

  # Each Monday: last week's bundle as a pull request.
  pull-request:
    if: github.event_name == 'schedule'
    runs-on: self-hosted
    permissions: {contents: write}
    steps:
      - uses: actions/checkout@v4
      - run: evertest bundle --server "$SERVER" --week latest --out "$RUNNER_TEMP/bundle"
        env:
          EVERTEST_TOKEN: ${{ secrets.EVERTEST_CI_TOKEN }}
      - run: |
          evertest apply "$RUNNER_TEMP/bundle"
          [ -n "$(git status --porcelain)" ] || exit 0
          week=$(jq -r .week "$RUNNER_TEMP/bundle/manifest.json")
          git switch -c "evertest/$week"
          git add --all
          git -c user.name=evertest -c user.email=evertest@localhost commit -m "Add tests from production, $week"
          git push origin HEAD
          gh pr create --fill --body "Read the report, with its production text, before you merge: $SERVER/bundles"
        env:
          # A pull request that the workflow's own token opens starts no CI, so this is a token of an app or a user.
          GH_TOKEN: ${{ secrets.EVERTEST_PULL_REQUEST_TOKEN }}
