#!/usr/bin/env bash
# Builds the fuzzers and runs them one after another, and fails at the end if any found something.
# shellcheck source=scripts/lib/job.sh
source "$(dirname "$0")/lib/job.sh"

# An input is a few kilobytes, so to pass any of these caps is a finding.
readonly CAPS=(-max_len=4096 -timeout=5 -malloc_limit_mb=256 -rss_limit_mb=1536)

seconds=60
targets=()
while (($#)); do
  case $1 in
    --seconds) seconds=${2-} && (($# > 1)) && shift ;;
    --seconds=*) seconds=${1#*=} ;;
    -h | --help) usage && exit ;;
    -*) refuse "fuzz has no option called '$1'" ;;
    *) targets+=("$1") ;;
  esac
  shift
done
[[ $seconds =~ ^[1-9][0-9]*$ ]] || refuse "--seconds needs a whole number above 0, not '$seconds'"

PRESET=fuzz
BUILD_DIR=$ROOT/build/$PRESET
install_packages build test fuzz
configure ON
build sparsewire-fuzz

cd "$BUILD_DIR"
# An input frees little, and a larger quarantine would spend the time on page faults.
export ASAN_OPTIONS=quarantine_size_mb=16 UBSAN_OPTIONS=print_stacktrace=1
mkdir --parents findings logs
bin/sparsewire-fuzz --seeds=corpus
mapfile -t known < <(ls corpus)
((${#targets[@]})) || targets=("${known[@]}")
for target in "${targets[@]}"; do
  [[ " ${known[*]} " == *" $target "* ]] || die "'$target' is not one of the targets: ${known[*]}"
done

failed=()
for target in "${targets[@]}"; do
  say "Fuzzing $target for $seconds s"
  if bin/sparsewire-fuzz --target="$target" "${CAPS[@]}" -max_total_time="$seconds" \
    -artifact_prefix="$BUILD_DIR/findings/$target-" "corpus/$target" &>"logs/$target.log"; then
    grep DONE "logs/$target.log"
  else
    tail -n 80 "logs/$target.log" >&2
    failed+=("$target")
  fi
done
((${#failed[@]} == 0)) || die "${failed[*]} failed: see $BUILD_DIR/findings and $BUILD_DIR/logs"
say "The fuzzers found nothing"
