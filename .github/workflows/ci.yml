name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  wheels:
    name: Lint and all tests, on ROS wheels
    runs-on: ubuntu-24.04
    container: python:3.11-bookworm
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

  colcon:
    name: colcon and the launch files, on ${{ matrix.distro }}
    runs-on: ubuntu-24.04
    container: ros:${{ matrix.distro }}-ros-base
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        distro: [jazzy, kilted]
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/geese_swarm
      - name: Install the Python libraries beside ROS
        run: |
          apt-get update
          apt-get install -y --no-install-recommends python3-venv
          python3 -m venv --system-site-packages /opt/geese
          /opt/geese/bin/pip install -c <(grep -v setuptools src/geese_swarm/pins/sourced.txt) \
            './src/geese_swarm[sourced,test]'
          /opt/geese/bin/pip uninstall -y geese_swarm
      - name: Build
        run: |
          source /opt/ros/${{ matrix.distro }}/setup.bash
          /opt/geese/bin/python -m colcon build
      - name: Test
        env:
          PYTEST_DISABLE_PLUGIN_AUTOLOAD: "1"
        run: |
          source install/setup.bash
          cd src/geese_swarm
          /opt/geese/bin/python -c "import launch_ros"  # or the launch tests would skip
          /opt/geese/bin/python -m pytest -m ros
