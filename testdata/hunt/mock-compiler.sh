#!/bin/sh
# Usage: mock-compiler.sh BUGS IN.spv OUT.spv
# Copies a module, unless it has an instruction that sets off one of the planted bugs that BUGS names.
bugs=$1 in=$2 out=$3
[ "$bugs" = --version ] && echo "mock compiler 1.0" && exit

opcodes=$(od -An -v -tu2 -j20 "$in" | awk '
  { for (i = 1; i <= NF; i++) half[n++] = $i }
  END { for (i = 0; i < n && half[i + 1] > 0; i += 2 * half[i + 1]) printf " %d ", half[i] }')
has() {
  case $bugs in *"$1"*) ;; *) return 1 ;; esac
  case $opcodes in *" $2 "*) ;; *) return 1 ;; esac
}
matrix=24 array=28 struct=30 conditional=250 function=54

if has signal $array; then kill -SEGV $$; fi
if has assertion $struct; then
  printf 'mock: /build/%d/lower.cpp:41: Assertion `node != 0x%x` failed in %s\n```\n<script>\n' $$ $$ "$in" >&2
  kill -ABRT $$
fi
if has invalid $conditional; then exec head -c 100 "$in" >"$out"; fi
if has hang $matrix; then exec sleep 600; fi
if has polite $conditional; then echo "error: branch $$ is not supported" >&2 && exit 1; fi
if has refuse $function; then echo "error: no" >&2 && exit 1; fi
if has unfuzzed $function; then kill -BUS $$; fi
if has flaky $struct && mkdir "$MOCK_ONCE" 2>/dev/null; then kill -ILL $$; fi
if has miscompile $conditional; then exec cp "$MOCK_WRONG" "$out"; fi
if has noisy $function; then sleep 600 & head -c 5000000 /dev/zero; fi
cp "$in" "$out"
