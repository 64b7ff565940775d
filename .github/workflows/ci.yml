name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The upgrade test installs an earlier commit.
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq tmux
      - run: make lint
      - run: make test
      - run: make test-wheel
      # bubblewrap and the rootless engines make user namespaces, which Ubuntu forbids by default.
      - if: matrix.python == '3.11'
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      # Aider needs Python 3.12 or older.
      - if: matrix.python == '3.11'
        run: make test-real

  # This job has never been run. The real runners need Linux.
  macos:
    runs-on: macos-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: brew install tmux
      - run: make test
      - run: make test-wheel
