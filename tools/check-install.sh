#!/usr/bin/env bash
# Install outside the checkout, and run the demo there with the install folder read-only.
#   tools/check-install.sh [PYTHON [REQUIREMENT]]     by default python3 and a newly built wheel
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
cd "$scratch"

"${1:-python3}" -m venv env
if [ $# -lt 2 ]; then env/bin/pip wheel --quiet --no-deps --wheel-dir dist "$checkout"; fi
if [ $# -lt 2 ]; then test "$(stat -c %s dist/*.whl)" -lt 25000000; fi
env/bin/pip install --quiet "${2:-$(echo dist/*.whl)}"

mkdir home
chmod -R a-w env
as_user=()
# Root ignores permissions unless it gives up the capability to.
if [ "$(id -u)" = 0 ]; then as_user=(setpriv --bounding-set -dac_override); fi
bayescrawl() { HOME="$scratch/home" XDG_CACHE_HOME="$scratch/home/cache" "${as_user[@]}" env/bin/bayescrawl "$@"; }

bayescrawl demo >demo.log 2>&1 || { cat demo.log; exit 1; }
grep -q 'golden-reels.test' output/demo/gambling.hosts
test -s output/demo/report.html
test -z "$(find env -name '*.kernel')"
test -n "$(find home/cache/bayescrawl -name '*.kernel')"
echo '<p>roulette blackjack poker casino' >page.html
bayescrawl classify page.html | grep -q '"model":"builtin'
if bayescrawl export output/demo/corpus --format parquet -o corpus.parquet 2>extra.log; then exit 1; fi
grep -q 'pip install ".\[parquet\]"' extra.log
echo "The installed package runs the demo on $(env/bin/python --version)."
