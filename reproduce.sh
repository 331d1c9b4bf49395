#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"
export PATH # In an empty environment bash has a default PATH, but Python would not see it.

usage() {
    cat <<'TEXT'
usage: ./reproduce.sh                  regenerate results/, the paper's part first
       ./reproduce.sh --quick          the paper's part with few trials, into outputs/quick/
       ./reproduce.sh --test [ARGS]    run the tests; ARGS go to pytest, and -m '' adds the slow ones
       ./reproduce.sh --install [EXTRA]  only set up .venv, as each of the above does first

Set PYTHON to choose the interpreter, and JOBS for the number of cells computed at once.
TEXT
}

fail() {
    echo "error: $1" >&2
    exit 2
}

find_python() {
    for python in ${PYTHON:-python3 python3.14 python3.13 python3.12 python3.11 python}; do
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && return
    done
    fail "csbench needs Python 3.11 or later. Install it, or set PYTHON to its path."
}

install() {
    local extra=${1:-} stamp wanted pip
    stamp=.venv/installed-$extra
    wanted="$PWD $(cat pyproject.toml constraints.txt | cksum)"
    grep -qsxF "$wanted" "$stamp" .venv/installed-dev && return # dev holds every other extra.
    echo "Installing csbench into .venv"
    find_python
    pip=(.venv/bin/python -m pip)
    if ! "${pip[@]}" --version >/dev/null 2>&1 && ! "$python" -m venv .venv >/dev/null 2>&1; then
        # Debian ships venv's own pip separately, but a pip outside can fill the environment.
        pip=("$python" -m pip --python .venv/bin/python)
        { "$python" -m venv --without-pip .venv && "${pip[@]}" --version >/dev/null 2>&1; } ||
            fail "$python cannot make a virtual environment. On Debian, install python3-venv."
    fi
    "${pip[@]}" install --quiet --disable-pip-version-check -c constraints.txt -e ".${extra:+[$extra]}"
    echo "$wanted" >"$stamp"
}

# run NAME OVERRIDES...: one run in its own folder, where a second call finds it already done.
run() {
    local name=$1
    shift
    echo "== $name"
    .venv/bin/csbench "$@" ${fewer[@]+"${fewer[@]}"} report=false "jobs=$jobs" "out=$runs/$name"
    echo
}

# paper SIGNALS EFFORT: the images that Figure 2 recovers in a trial, and minimax's effort.
paper() {
    run figure1 experiment=figure1 floor_trials=25
    run figure2 experiment=figure2 "test_signals=$1"
    run energy_map experiment=figure1 'designers=[amuse,pca]' 'rows=[10,20,40,80,160]' \
        'energy=[15,20,25,30,40,60]' trials=5 floor_trials=0 baseline=pca
    run figure2_regimes experiment=figure2 'decoders=[bpdn_fast]' 'rows=[40,100]' 'energy=[25,40]' \
        "test_signals=$((4 * $1))"
    run theory experiment=theory epsilon=0.1
    run proposition experiment=theory 'designers=[amuse,minimax]' 'rows=[10,40]' energy=50 \
        "designers.minimax.effort=$2"
    run fountain experiment=figure1 'designers=[amuse]' 'rows=[20,40,80]' trials=3 floor_trials=0 \
        '+designers.amuse_fixed_eta={_target_:csbench.designers.Amuse,eta:0.4}'
}

beyond() {
    local all='designers=[minimax,minimax_regularised,numax,amuse,pca,adagio,gaussian,bernoulli,orthonormal,elad,duarte_sapiro,qr_sensors]'
    local some='designers=[minimax,amuse,pca,gaussian]'
    local learned=(
        'designers=[least_error,water_filling,amuse,pca,gaussian]'
        'decoders=[mixture,lmmse,bpdn_fast]' rows=40 trials=3
    )
    local fast='_target_:csbench.decoders.BasisPursuit,backend:fast'
    local decoders=(
        'decoders=[bpdn_fast,tv,lmmse]'
        "+decoders.bpdn_dct={$fast,basis:dct}"
        "+decoders.bpdn_dct_centred={$fast,basis:dct,subtract_mean:true}"
        '+decoders.omp_dct={_target_:csbench.decoders.Omp,basis:dct}'
        'snr_db=[10,20,30,40]' trials=4 test_signals=8
    )

    run fair_ric_squares experiment=ric data=subpixel_squares 'rows=[10,20,40,80,160]' energy=25 secants=5000
    run fair_ric_digits experiment=ric data=digits 'rows=[8,16,24,32,48]' energy=25 secants=5000
    run fair_recovery_squares experiment=recovery data=subpixel_squares rows=100 energy=search secants=5000
    run fair_recovery_digits experiment=recovery data=digits rows=32 energy=search secants=5000
    run learned_squares experiment=recovery data=squares "${learned[@]}"
    run learned_subpixel experiment=recovery data=subpixel_squares "${learned[@]}" secants=5000
    run photos experiment=reconstruct block=16 ratio=0.1 'designers=[gaussian,water_filling]' \
        'decoders=[patch_prior]' decoders.patch_prior.components=60 test_signals=1
    run prefixes experiment=ric data=squares holdout=0 secants=all 'rows=[10,15,20,30,40]' energy=25 \
        trials=1 'designers=[amuse,pca,minimax]' designers.amuse.eta=0.4 \
        '+designers.nested={_target_:csbench.designers.Minimax,prefixes:[10,15,20,30,40]}'
    run stopping experiment=recovery data=squares holdout=0 secants=all snr_db=40 trials=3 \
        'rows=[5,10,20,30,40,60]' 'target_mse=[0.001,0.003,0.01,0.02,0.04]' test_signals=all \
        'designers=[adaptive,amuse,pca,gaussian]' 'decoders=[lmmse]' \
        '+designers.amuse_stopped={_target_:csbench.designers.Adaptive,bank:amuse}'
    run designers_squares experiment=ric data=squares "$all" 'rows=[5,10,20,40]' energy=25 trials=3
    run designers_digits experiment=ric data=digits "$all" 'rows=[8,16,32]' energy=40 secants=5000 trials=3
    run trade_off experiment=ric 'designers=[minimax]' 'rows=[5,10,20,40]' 'energy=[15,20,25,35,60]' \
        holdout=0 secants=all trials=1
    run decoders_squares experiment=recovery data=squares "$some" rows=60 energy=30 "${decoders[@]}"
    run decoders_digits experiment=recovery data=digits "$some" rows=24 energy=40 secants=5000 "${decoders[@]}"
    run transition_signed experiment=phase_transition
    run transition_nonnegative experiment=phase_transition nonnegative=true
}

cores=$(getconf _NPROCESSORS_ONLN)
jobs=${JOBS:-$((cores < 8 ? cores : 8))}
fewer=()
case ${1:-} in
"")
    install
    runs=outputs/reproduce
    paper 10 1
    beyond
    .venv/bin/python -m paper "$runs" results
    ;;
--quick)
    install
    runs=outputs/quick-runs
    fewer=(trials=3)
    paper 3 0.2
    .venv/bin/python -m paper "$runs" outputs/quick --quick
    ;;
--test)
    install test
    # Each core has a test process already, and BLAS's idle threads would spin beside them.
    OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 exec .venv/bin/python -m pytest -n "$jobs" --dist worksteal \
        -m "not slow" "${@:2}"
    ;;
--install) install "${2:-}" ;;
-h | --help) usage ;;
*)
    usage >&2
    exit 2
    ;;
esac
