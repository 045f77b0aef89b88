#!/bin/sh
# Writes table.h and table.c, with the first squares, into the folder $1.
set -eu
count=32
printf '#define SQUARE_COUNT %s\nextern const int lanes_squares[SQUARE_COUNT];\n' "$count" >"$1/table.h"
{
  printf '#include "table.h"\nconst int lanes_squares[SQUARE_COUNT] = {\n'
  number=0
  while [ "$number" -lt "$count" ]; do
    printf '  %s,\n' "$((number * number))"
    number=$((number + 1))
  done
  printf '};\n'
} >"$1/table.c"
