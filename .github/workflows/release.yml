# Builds the wheels, the npm packages and the plain binaries as artifacts of the run. It publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  native:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest Ubuntu, since a binary needs a glibc as new as the one that it was built with.
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: windows-2022, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - name: Test on Windows
        if: runner.os == 'Windows'
        run: cargo test --locked --test windows
      - name: Build the binary
        run: |
          if [ "$RUNNER_OS" = Linux ]; then
            sudo apt-get update && sudo apt-get install -y valgrind
            cargo build-static
          else
            cargo build --locked --release
          fi
          mkdir -p dist "gixedit-$TARGET"
          program=target/release/gixedit
          if [ "$RUNNER_OS" = Windows ]; then program=$program.exe; fi
          echo "PROGRAM=$program" >>"$GITHUB_ENV"
          cp "$program" README.md LICENSE-* "gixedit-$TARGET"
          tar -czf "dist/gixedit-$TARGET.tar.gz" "gixedit-$TARGET"
      - name: Build the addon
        working-directory: bindings/node
        run: npm ci && npm run build
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: "1.95"
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --out dist
      - name: Add the binary to both
        run: |
          python -m pip install wheel
          python bindings/python/add_command.py dist/*.whl "$PROGRAM"
          if [ "$RUNNER_OS" != Windows ]; then
            for addon in bindings/node/*.node; do cp "$PROGRAM" "${addon%.node}.program"; done
          fi
      - name: Try all three
        run: |
          python -m pip install --no-index --find-links dist gixedit
          for command in target/release/gixedit gixedit "node bindings/node/dist/node/command.js"; do
            $command -C examples/sample apply reply.md --dry-run | grep stranger
          done
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.target }}
          path: dist
      - uses: actions/upload-artifact@v4
        with:
          name: addon-${{ matrix.target }}
          path: |
            bindings/node/*.node
            bindings/node/*.program

  portable:
    needs: native
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: rustup toolchain install 1.95 --profile minimal --target wasm32-unknown-unknown && rustup default 1.95
      - uses: actions/download-artifact@v4
        with:
          pattern: addon-*
          merge-multiple: true
          path: bindings/node
      - name: Build, test and pack the npm packages
        working-directory: bindings/node
        run: |
          npm ci
          npx tsc
          npm run build:wasm
          npm test
          node scripts/pack-release.mjs ../../dist
      - name: Pack the Python sources
        run: pipx run maturin sdist --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: dist-portable
          path: dist
