#!/usr/bin/env bash
# Runs the golden files and format 2's long cases on an emulated aarch64 CPU, from x86-64 Linux.
#
#     tests/on_aarch64.sh FOLDER [PYTEST ARGUMENTS]
#
# FOLDER keeps the Arm Python and its kernels, so a second run is quicker. It needs micromamba,
# qemu-aarch64-static (in Debian's qemu-user-static) and python3 with pip.
set -euo pipefail
mkdir -p "${1:?give a folder to work in}"
work=$(realpath "$1")
shift
cd "$(dirname "$0")/.."
version=$(cat .python-version)

if [ ! -d "$work/site" ]; then
  micromamba create --yes --quiet --prefix "$work/env" --platform linux-aarch64 -c conda-forge \
    "python=$version" sysroot_linux-aarch64 libstdcxx
  python3 -m pip install --quiet --target "$work/site" --only-binary :all: \
    --python-version "$version" --platform manylinux_2_28_aarch64 \
    --platform manylinux_2_27_aarch64 --platform manylinux2014_aarch64 . pytest pytest-xdist hypothesis
fi

# Python takes this script for its own program, so the compiler's process is emulated too.
cat > "$work/python" <<END
#!/bin/sh
export PYTHONHOME="$work/env" LD_LIBRARY_PATH="$work/env/lib"
exec qemu-aarch64-static -cpu neoverse-n1 -L "$work/env/aarch64-conda-linux-gnu/sysroot" \\
  -0 "$work/python" "$work/env/bin/python$version" "\$@"
END
chmod +x "$work/python"

# The checkout comes first, so that a second run tests today's code.
export PYTHONPATH="$PWD:$work/site" KT_CODER_CACHE="$work/kernels"
"$work/python" -c 'import platform; assert platform.machine() == "aarch64"'
"$work/python" -m pytest -p no:cacheprovider -k "not generic_cpu" "$@" \
  tests/format/test_golden.py tests/format/test_golden_2.py
