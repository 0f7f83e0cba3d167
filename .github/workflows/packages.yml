# Builds the wheels, the sdist and the command's binaries as artifacts. It publishes nothing.
name: Packages

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2022, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup toolchain install stable --profile minimal && rustup default stable

      # On Linux, the wheel is built in a container, and leaves files there that only root may change.
      - name: Build the command
        run: cargo build --locked --release --target-dir binary
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: 2_28
          args: --release --out dist

      - name: Install the wheel, and use it
        run: |
          pip install dist/*.whl
          ridgelight info
          python -c "import ridgelight; assert ridgelight.open('sample:jacksboro').sky_view().mean() > 0.5"

      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.target }}
          path: dist/*.whl
      # An artifact loses its files' permissions, and an archive keeps them.
      - run: tar -czf ridgelight-${{ matrix.target }}.tar.gz LICENSE-* -C binary/release ridgelight${{ runner.os == 'Windows' && '.exe' || '' }}
      - uses: actions/upload-artifact@v4
        with:
          name: command-${{ matrix.target }}
          path: ridgelight-*.tar.gz

  sdist:
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v5
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist/*.tar.gz
