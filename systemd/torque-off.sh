#!/bin/sh
# `snakebot install` replaces this file.
# The last resort after the service has ended. Python takes seconds to start on a slow Pi, and this does not.
# The service leaves a link to its port, and the kernel keeps the port's bit rate.
bus=$RUNTIME_DIRECTORY/bus
[ -c "$bus" ] || exit 0

# "Torque off" to every servo, 36 times: one that heard half a frame takes up to 259 bytes for the rest.
frames=
for _ in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18; do
    frames=$frames'\377\377\376\004\003\050\000\322\377\377\376\004\003\050\000\322'
done
for _ in 1 2 3; do
    printf "$frames"
    sleep 0.01
done >"$bus"
