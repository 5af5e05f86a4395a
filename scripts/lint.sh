#!/usr/bin/env bash
# Runs every static check, and fails at the end if any of them did.
# shellcheck source=scripts/lib/job.sh
source "$(dirname "$0")/lib/job.sh"

# Runs a command on the project's files that match the patterns before "--", tracked or new.
on_files() {
  local patterns=() files=() file
  while [[ $1 != -- ]]; do
    patterns+=("$1")
    shift
  done
  while IFS= read -r -d '' file; do
    if [[ -f $file ]]; then files+=("$file"); fi
  done < <(git ls-files -z --cached --others --exclude-standard -- "${patterns[@]}")
  ((${#files[@]})) || die "git lists no file that matches ${patterns[*]}"
  "${@:2}" "${files[@]}"
}

lint_format() {
  on_files '*.h' '*.cc' '*.cuh' '*.cu' '*.proto' -- clang-format-14 --dry-run --Werror
}

lint_includes() {
  on_files '*.h' '*.cc' '*.cuh' '*.cu' -- python3 scripts/lint/includes.py
}

lint_shell() {
  on_files dev .ci/run '*.sh' 'deploy/debian/p*' -- shellcheck --external-sources
}

lint_proto() {
  use_conda_programs buf
  command -v buf >/dev/null || return 0
  buf lint proto
  local released
  for released in tests/release/*/api.binpb; do buf breaking proto --against "$released"; done
}

lint_release() {
  sha256sum --check --quiet tests/release/SHA256SUMS ||
    die "what holds a release may not change: see CONTRIBUTING.md"
}

lint_messages() {
  local fresh=$BUILD_DIR/python-messages
  rm --recursive --force "$fresh"
  generate_python_messages "$fresh"
  diff --recursive --brief --exclude __pycache__ "$fresh" "$PYTHON_MESSAGES" ||
    die "the Python message modules are behind proto/: run ./dev messages"
}

lint_python() {
  use_python scripts/lint/requirements.txt client/python/tests/requirements.txt
  on_files '*.py' -- ruff check --quiet --no-cache
  on_files '*.py' -- ruff format --quiet --no-cache --diff
  on_files '*.py' ':(exclude,glob)**/*_test.py' ':(exclude,glob)client/python/tests/**' \
    ':(exclude,glob)tests/deploy/**' ':(exclude,glob)**/*_pb2.py' -- \
    mypy --strict --no-error-summary --untyped-calls-exclude google.protobuf \
    --cache-dir "$BUILD_DIR/mypy"
}

lint_tidy() {
  local generated
  use_conda_programs clang-tidy-22
  command -v clang-tidy-22 >/dev/null || return 0
  configure ON
  mapfile -t generated < <(outputs_in generated)
  build "${generated[@]}"
  python3 scripts/lint/tidy.py --build "$BUILD_DIR" --cache "$CACHE/clang-tidy" \
    --jobs "$(job_count)" "${tidy_files[@]}"
}

parse_arguments "$@"
tidy_files=()
for file in "${OPERANDS[@]}"; do
  [[ -f $file ]] || die "cannot read the file '$file'"
  tidy_files+=("$(realpath "$file")")
done

install_packages build test lint
cd "$ROOT"
failed=()
for check in format includes shell proto release messages python tidy; do
  say "Checking: $check"
  # As the condition of an `if` or `||`, a check would run on past its first error.
  set +e
  (
    set -e
    "lint_$check"
  )
  status=$?
  set -e
  ((status == 0)) || failed+=("$check")
done
((${#failed[@]} == 0)) || die "these checks failed: ${failed[*]}"
say "Lint found nothing"
