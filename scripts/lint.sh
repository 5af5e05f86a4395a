#!/usr/bin/env bash
# Runs every static check, and fails at the end if any of them did.
# shellcheck source=scripts/lib/job.sh
source "$(dirname "$0")/lib/job.sh"

readonly CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/sparsewire
readonly BUF_VERSION=1.66.0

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
  on_files dev .ci/run '*.sh' -- shellcheck --external-sources
}

lint_proto() {
  local prefix=$CACHE/buf-$BUF_VERSION
  PATH=$PATH:$prefix/bin
  if ! command -v buf >/dev/null; then
    if ! command -v micromamba >/dev/null; then
      [[ ${CI-} != true ]] || die "buf is missing, and so is micromamba, which would install it"
      say "Skipped: install buf, or micromamba to fetch it"
      return
    fi
    say "Installing buf $BUF_VERSION from conda-forge"
    micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "buf=$BUF_VERSION"
  fi
  cd proto
  buf lint
}

lint_python() {
  local requirements=scripts/lint/requirements.txt venv
  venv=$CACHE/python-lint-$(sha256sum <"$requirements" | cut -c 1-12)
  if [[ ! -e $venv/complete ]]; then
    say "Installing $(xargs <"$requirements")"
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$requirements"
    touch "$venv/complete"
  fi
  on_files '*.py' -- "$venv/bin/ruff" check --quiet --no-cache
  on_files '*.py' -- "$venv/bin/ruff" format --quiet --no-cache --diff
  on_files '*.py' ':(exclude,glob)**/tests/**' -- \
    "$venv/bin/mypy" --strict --no-error-summary --cache-dir "$BUILD_DIR/mypy"
}

lint_tidy() {
  local generated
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
for check in format includes shell proto python tidy; do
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
