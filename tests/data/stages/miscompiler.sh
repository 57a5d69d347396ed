#!/bin/sh
# A g++ that takes the arc tangent of a vector for its hyperbolic tangent.
for word; do
  case $word in *.cpp) [ -f "$word" ] && sed -i 's/\.atan()/.tanh()/' "$word" ;; esac
done
exec g++ "$@"
