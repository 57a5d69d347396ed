#!/bin/sh
# g++, but that it is killed the first time it meets one kernel of cases/victims.py, and stalls on another.
if grep -qs 71001 kernels.cpp && mkdir "$VICTIMS_SCRATCH/compiler" 2>/dev/null; then
    kill -9 $$
elif grep -qs 71002 kernels.cpp; then
    sleep 600 &
    echo "$$ $!" >"$VICTIMS_SCRATCH/stalled"
    wait
fi
exec g++ "$@"
