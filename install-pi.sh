#!/bin/sh
# From a fresh 64-bit Raspberry Pi OS (Bookworm or Trixie) to a running service. Run it again to upgrade.
set -eu
umask 022  # the service's user must be able to read what is installed

usage="Usage: sudo ./install-pi.sh [--dry-run] [--keep-brltty] [--user NAME] [--config FILE] [--set KEY=VALUE]...
The last three go to \`snakebot install\`. docs/reference/service.md says what is changed."
source=$(dirname "$(readlink -f "$0")")
environment=${SNAKEBOT_VENV:-/opt/snakebot}
python=${SNAKEBOT_PYTHON:-/usr/bin/python3}  # apt builds picamera2 for this Python alone
dry_run=false
keep_brltty=false

refuse() {
    printf '%s\n' "$@" >&2
    exit 2
}

run() {
    printf '+ %s\n' "$*"
    $dry_run || "$@" || {
        echo "That step failed. Mend what it reports and run this script again." >&2
        exit 1
    }
}

# Go once round the arguments, leaving in "$@" those that are for `snakebot install`.
left=$#
while [ "$left" -gt 0 ]; do
    case $1 in
        --dry-run) dry_run=true ;;
        --keep-brltty) keep_brltty=true ;;
        --user=* | --config=* | --set=*) set -- "$@" "$1" ;;
        --user | --config | --set)
            [ "$left" -gt 1 ] || refuse "$1 needs a value." "$usage"
            set -- "$@" "$1" "$2"
            shift
            left=$((left - 1))
            ;;
        -h | --help) echo "$usage"; exit 0 ;;
        *) refuse "Unknown option $1." "$usage" ;;
    esac
    shift
    left=$((left - 1))
done

$dry_run || [ "$(id -u)" = 0 ] || refuse "This changes the system, so run it with sudo."
"$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
    refuse "$python is missing or older than 3.11. Use Raspberry Pi OS Bookworm or later."
# Not `uname`: the 32-bit system boots a 64-bit kernel on a Pi 4 or 5.
"$python" -c 'import sys; sys.exit(sys.maxsize < 2**32)' ||
    refuse "This system is 32-bit. Write the 64-bit Raspberry Pi OS to the card, and run this script there."

export DEBIAN_FRONTEND=noninteractive
run apt-get update
run apt-get install --yes --no-install-recommends python3-venv python3-numpy python3-picamera2 \
    python3-gpiozero python3-lgpio python3-opencv bash-completion i2c-tools iw rsync

if ! $keep_brltty && dpkg-query --show --showformat='${Status}' brltty 2>/dev/null | grep -q ' installed$'; then
    echo "brltty takes the URT-1 adapter for a braille display, so it has to go (--keep-brltty keeps it)."
    run apt-get remove --yes brltty
fi

if command -v raspi-config >/dev/null; then
    run raspi-config nonint do_i2c 0  # 0 means on
else
    echo "There is no raspi-config here, so switch I2C on yourself: the IMU needs it."
fi

# Never change the code under a robot that may be moving.
if systemctl --quiet is-active snakebot 2>/dev/null; then
    run systemctl stop snakebot
fi

run "$python" -m venv --system-site-packages "$environment"
# Any other numpy than apt's breaks picamera2, so no dependency may bring one in.
numpy=$("$python" -I -c 'import numpy; print(numpy.__version__)' 2>/dev/null) || numpy="(apt's version)"
run "$environment/bin/python" -m pip install "$source" "numpy==$numpy"
run "$environment/bin/snakebot" install "$@"
