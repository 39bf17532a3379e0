#!/bin/sh
# Seeds each target's corpus from the golden bundle, and fuzzes it. Needs a nightly toolchain and cargo-fuzz.
# Usage: fuzz/run.sh [SECONDS [TARGET...]]. Keep each finding as a test in verifier/tests.
set -eu
cd "$(dirname "$0")"
seconds=${1:-60}
[ $# -gt 1 ] && shift || set -- archive signed_content timestamp allowed_signers
golden=$PWD/../verifier/golden
corpus=$PWD/corpus
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for target in fuzz_targets/*.rs; do mkdir -p "$corpus/$(basename "$target" .rs)"; done
unzip -q "$golden/attested.zip" -d "$work/top"
cp "$golden/attested.zip" "$corpus/archive"
cp "$work/top/attestations/003/timestamp.tsr" "$corpus/timestamp"
split -l 1 "$golden/allowed_signers" "$corpus/allowed_signers/line-"
(
    cd "$work"
    zip -qr -fz "$corpus/archive/zip64.zip" top
    zip -qr - top | cat > "$corpus/archive/streamed.zip"
    cd top
    for name in $(find * -name '*.json*' -o -name SHA256SUMS); do
        { echo "$name"; cat "$name"; } > "$corpus/signed_content/$(echo "$name" | tr / -)"
    done
)

# The readers are safe Rust, so the time that a sanitizer would take is better spent on more inputs.
for target; do
    RAYON_NUM_THREADS=1 cargo +nightly fuzz run --fuzz-dir . --sanitizer none --debug-assertions "$target" -- \
        -max_total_time="$seconds" -timeout=10
done
