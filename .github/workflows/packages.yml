name: Packages

on:
  push:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.ref_type != 'tag' }}

defaults:
  run:
    shell: bash

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # some tests run the first release's own code
      - name: Allow the user namespaces that some tests use
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: sudo --preserve-env=CI bash .ci/run --all

  tests:
    strategy:
      fail-fast: false
      matrix:
        runner: [windows-2022, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: ./.github/actions/desktop
      - run: python installers/run.py test
        env:
          PYTEST_ADDOPTS: -rfEs --junitxml=build/evidence/tests.xml
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: tests-${{ matrix.runner }}
          path: build/evidence

  build:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, windows-2022, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    env:
      SIGNS: ${{ github.ref_type == 'tag' || github.event_name == 'workflow_dispatch' }}
      MACOS_SIGNING_IDENTITY: ${{ (github.ref_type == 'tag' || github.event_name == 'workflow_dispatch') && secrets.MACOS_SIGNING_IDENTITY || '' }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: ./.github/actions/desktop
      - if: runner.os == 'Linux'
        run: python installers/run.py package --console
      - if: runner.os == 'Windows'
        run: test -e "/c/Program Files (x86)/NSIS/makensis.exe" || choco install nsis --no-progress -y
      - if: runner.os == 'macOS' && env.MACOS_SIGNING_IDENTITY != ''
        name: Load the signing certificate
        env:
          CERTIFICATE: ${{ secrets.MACOS_CERTIFICATE_BASE64 }}
          PASSWORD: ${{ secrets.MACOS_CERTIFICATE_PASSWORD }}
        run: |
          base64 --decode <<< "$CERTIFICATE" > "$RUNNER_TEMP/certificate.p12"
          security create-keychain -p "$PASSWORD" build.keychain
          security default-keychain -s build.keychain
          security unlock-keychain -p "$PASSWORD" build.keychain
          security import "$RUNNER_TEMP/certificate.p12" -P "$PASSWORD" -T /usr/bin/codesign
          security set-key-partition-list -S apple-tool:,apple: -s -k "$PASSWORD" build.keychain
      - run: python installers/run.py package
        env:
          APPLE_ID: ${{ secrets.APPLE_ID }}
          APPLE_TEAM_ID: ${{ secrets.APPLE_TEAM_ID }}
          APPLE_APP_PASSWORD: ${{ secrets.APPLE_APP_PASSWORD }}
          WINDOWS_SIGN_COMMAND: ${{ env.SIGNS == 'true' && secrets.WINDOWS_SIGN_COMMAND || '' }}
      - uses: actions/upload-artifact@v4 # before the tests, so that a failure cannot lose them
        with:
          name: packages-${{ matrix.runner }}
          path: dist/gpu-wizard-*
          if-no-files-found: error
      - run: python installers/run.py test tests/packaged -rfExXs --junitxml=build/evidence/packaged.xml
        timeout-minutes: 80
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: evidence-${{ matrix.runner }}
          path: build/evidence

  release:
    if: github.ref_type == 'tag'
    needs: [checks, tests, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: packages-*
          merge-multiple: true
      - run: |
          sha256sum --check ./*.sha256
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft gpu-wizard-*
        env:
          GH_TOKEN: ${{ github.token }}
