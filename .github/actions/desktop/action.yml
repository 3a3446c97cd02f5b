name: Desktop
description: Gives the runner a screen that the window fits on, and a keyboard to drive it with.
runs:
  using: composite
  steps:
    - if: runner.os == 'Linux'
      shell: bash
      run: |
        sudo apt-get update
        sudo apt-get install -y xvfb xdotool fonts-wqy-microhei libegl1 libgl1 libxkbcommon-x11-0 \
          libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-render-util0 \
          libxcb-shape0 libxcb-xkb1
    - if: runner.os == 'Windows'
      shell: powershell
      continue-on-error: true
      run: Set-DisplayResolution -Width 1920 -Height 1080 -Force
    - if: runner.os == 'macOS'
      shell: bash
      run: defaults write -g AppleKeyboardUIMode -int 2 # so that Tab stops at buttons too
