#!/bin/sh
# Usage: mock-optimiser.sh FROM:TO[,FROM:TO...] IN.spv OUT.spv
# Copies a module, but gives each instruction with the opcode FROM the opcode TO. If MOCK_CALLS names a file, each call
# adds a line to it.
[ "$1" = --version ] && echo "mock optimiser 1.0" && exit
[ -z "$MOCK_CALLS" ] || echo >>"$MOCK_CALLS"

printf "$(od -An -v -tu2 "$2" | awk -v bugs="$1" '
  BEGIN { count = split(bugs, parts, /[:,]/); for (i = 1; i < count; i += 2) wrong[parts[i]] = parts[i + 1] }
  { for (i = 1; i <= NF; i++) half[n++] = $i }
  END {
    for (i = 10; i < n && half[i + 1] > 0; i += 2 * half[i + 1]) if (half[i] in wrong) half[i] = wrong[half[i]]
    for (i = 0; i < n; i++) printf "\\%03o\\%03o", half[i] % 256, int(half[i] / 256)
  }')" >"$3"
