# The public surface of release eb6995b. Add to it at a release; never change a line.
names:
  csbench.Dataset: (signals, image_shape=None, test=None, regions=None)
  csbench.Design: (matrix, info=<factory>)
  csbench.Design.save: (self, path)
  csbench.Design.load: (path)
  csbench.InputError: null
  csbench.Recovery: (signals, status)
  csbench.Secants: (signals, count=None, seed=0)
  csbench.Secants.dimension: null
  csbench.Secants.pairs: null
  csbench.Secants.gains: (self, matrix)
  csbench.Secants.ric: (self, matrix)
  csbench.Secants.second_moment: (self)
  csbench.load_results: (folder, per_signal=False)
  csbench.load_signals: (path, **options)
  csbench.lower_bound: (secants, energy, iterations=None)
  csbench.translating_squares: (image_size=16, square_size=8, step=1)
  csbench.designers.Adagio: ()
  csbench.designers.Adagio.design: (self, secants, rows, energy=None, seed=0)
  csbench.designers.Amuse: (loss_bound='printed', eta=None)
  csbench.designers.Amuse.design: (self, secants, rows, energy=None, seed=0)
  csbench.designers.Amuse.extend: (self, design, secants, rows)
  csbench.designers.Bernoulli: ()
  csbench.designers.Bernoulli.design: (self, secants, rows, energy=None, seed=0)
  csbench.designers.DuarteSapiro: (basis='dictionary', image_shape=None)
  csbench.designers.DuarteSapiro.design: (self, secants, rows, energy=None, seed=0)
  csbench.designers.Elad: (basis='dct', image_shape=None, iterations=50, share=0.2, shrink=0.6)
  csbench.designers.Elad.design: (self, secants, rows, energy=None, seed=0)
  csbench.designers.Gaussian: ()
  csbench.designers.Gaussian.design: (self, secants, rows, energy=None, seed=0)
  csbench.designers.MatrixFile: (path, variable=None, *, transpose=False, leading_rows=False, header='auto', decimal='auto', max_gigabytes=2)
  csbench.designers.MatrixFile.design: (self, secants, rows, energy=None, seed=0)
  csbench.designers.Minimax: (effort=1.0, regularise=False)
  csbench.designers.Minimax.design: (self, secants, rows, energy=None, seed=0)
  csbench.designers.NuMax: (iterations=3000)
  csbench.designers.NuMax.solve: (self, secants, delta)
  csbench.designers.NuMax.design: (self, secants, rows, energy=None, seed=0)
  csbench.designers.Orthonormal: ()
  csbench.designers.Orthonormal.design: (self, secants, rows, energy=None, seed=0)
  csbench.designers.Pca: (of='secants')
  csbench.designers.Pca.design: (self, secants, rows, energy=None, seed=0)
  csbench.designers.QrSensors: ()
  csbench.designers.QrSensors.design: (self, secants, rows, energy=None, seed=0)
  csbench.designers.Sdp: ()
  csbench.designers.Sdp.design: (self, secants, rows, energy=None, seed=0)
  csbench.decoders.BasisPursuit: (radius=None, backend='cvxpy', quantile=0.95, nonnegative=False, subtract_mean=False, basis='pixels', image_shape=None)
  csbench.decoders.BasisPursuit.decode: (self, matrix, y, sigma=0.0, train=None)
  csbench.decoders.LeastSquares: ()
  csbench.decoders.LeastSquares.decode: (self, matrix, y, sigma=0.0, train=None)
  csbench.decoders.LinearMmse: ()
  csbench.decoders.LinearMmse.decode: (self, matrix, y, sigma=0.0, train=None)
  csbench.decoders.Muse: (l1_radius=None, rounds=2000, subtract_mean=False, basis='pixels', image_shape=None)
  csbench.decoders.Muse.decode: (self, matrix, y, sigma=0.0, train=None)
  csbench.decoders.Omp: (radius=None, quantile=0.95, subtract_mean=False, basis='pixels', image_shape=None)
  csbench.decoders.Omp.decode: (self, matrix, y, sigma=0.0, train=None)
  csbench.decoders.TotalVariation: (radius=None, quantile=0.95, isotropic=True, nonnegative=False, subtract_mean=False, image_shape=None)
  csbench.decoders.TotalVariation.decode: (self, matrix, y, sigma=0.0, train=None)
  csbench.data.Digits: ()
  csbench.data.Digits.load: (self)
  csbench.data.File: (path, *, test_path=None, variable=None, test_variable=None, sample_axis=None, label_column='auto', header='auto', footer='auto', decimal='auto', window=None, patch=None, stride=None, image_shape=None, offset=0, count=None, shuffle_seed=None, max_gigabytes=2)
  csbench.data.File.load: (self)
  csbench.data.Sparse: (length=256, sparsity=10, count=400, nonnegative=False, seed=0)
  csbench.data.Sparse.load: (self)
  csbench.data.Squares: (image_size=16, square_size=8, step=1)
  csbench.data.Squares.load: (self)
  csbench.noise.BeforeSensing: ()
  csbench.noise.BeforeSensing.measure: (self, matrix, signals, train, snr_db, seed)
  csbench.noise.CommonVariance: ()
  csbench.noise.CommonVariance.measure: (self, matrix, signals, train, snr_db, seed)
  csbench.noise.Measurement: (matrix, y, sigma)
  csbench.noise.OwnSnr: ()
  csbench.noise.OwnSnr.measure: (self, matrix, signals, train, snr_db, seed)
  csbench.checks.check_data: (source)
  csbench.checks.check_decoder: (decoder, signals=None)
  csbench.checks.check_designer: (designer, signals=None, rows=6)
  csbench.theory.corollary_1: (optimum, secants, rows)
  csbench.theory.donoho_tanner: (undersampling, nonnegative=False)
  csbench.theory.perturbation_bound: (delta, epsilon, matrix)
  csbench.theory.proposition_1: (delta, epsilon)
  csbench.theory.regret_bound: (optimum, secants, rows, energy)
  csbench.theory.theorem_1: (optimum, secants, rows, largest_gain)
commands:
  experiment=ric:
    config:
      seed: 0
      out: null
      jobs: 1
      scheduler: null
      time_limit: null
      dry_run: false
      report: true
      baseline: null
      target_ric: 0.2
      x: null
      panels: null
      rows: [10, 20, 40]
      energy: null
      secants: 20000
      test_secants: all
      holdout: 0.25
      trials: 5
      energy_search: {_target_: csbench.designers.Amuse}
      data: {_target_: csbench.data.Squares, image_size: 16, square_size: 8, step: 1}
      designers:
        amuse: {_target_: csbench.designers.Amuse, loss_bound: printed, eta: null}
        pca: {_target_: csbench.designers.Pca, of: secants}
        gaussian: {_target_: csbench.designers.Gaussian}
      kind: ric
      energy_rule: at_most
      floor_trials: 10
  experiment=recovery:
    config:
      seed: 0
      out: null
      jobs: 1
      scheduler: null
      time_limit: null
      dry_run: false
      report: true
      baseline: null
      target_ric: 0.2
      x: null
      panels: null
      rows: 40
      energy: rows
      secants: 20000
      test_secants: all
      holdout: 0.25
      trials: 5
      energy_search: {_target_: csbench.designers.Amuse}
      data: {_target_: csbench.data.Squares, image_size: 16, square_size: 8, step: 1}
      designers:
        amuse: {_target_: csbench.designers.Amuse, loss_bound: printed, eta: null}
        pca: {_target_: csbench.designers.Pca, of: secants}
        gaussian: {_target_: csbench.designers.Gaussian}
      decoders:
        bpdn_fast: {_target_: csbench.decoders.BasisPursuit, radius: null, backend: fast, quantile: 0.95, nonnegative: false, subtract_mean: false, basis: pixels, image_shape: null}
      noise: {_target_: csbench.noise.CommonVariance}
      kind: recovery
      energy_rule: exact
      snr_db: [0, 10, 20, 30, 40]
      test_signals: 50
  experiment=theory:
    config:
      seed: 0
      out: null
      jobs: 1
      scheduler: null
      time_limit: null
      dry_run: false
      report: true
      baseline: null
      target_ric: 0.2
      x: null
      panels: null
      rows: [20, 40, 80, 160, 320, 640]
      energy: 25
      secants: 2000
      test_secants: all
      holdout: 0
      trials: 3
      energy_search: {_target_: csbench.designers.Amuse}
      data: {_target_: csbench.data.Squares, image_size: 16, square_size: 8, step: 1}
      designers:
        amuse: {_target_: csbench.designers.Amuse, loss_bound: printed, eta: null}
        amuse_sound: {_target_: csbench.designers.Amuse, loss_bound: sound, eta: null}
      kind: theory
      epsilon: [0.02, 0.05, 0.1, 0.2, 0.4]
  experiment=phase_transition:
    config:
      seed: 0
      out: null
      jobs: 1
      scheduler: null
      time_limit: null
      dry_run: false
      report: true
      baseline: null
      target_ric: 0.2
      x: null
      panels: null
      designers:
        gaussian: {_target_: csbench.designers.Gaussian}
      decoders:
        bpdn_fast: {_target_: csbench.decoders.BasisPursuit, radius: null, backend: fast, quantile: 0.95, nonnegative: false, subtract_mean: false, basis: pixels, image_shape: null}
      kind: phase_transition
      length: 256
      undersampling: [0.1, 0.175, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875]
      sparsity_ratio: [0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95]
      nonnegative: false
      energy: 256
      test_signals: 10
      trials: 4
  experiment=figure1:
    config:
      seed: 0
      out: null
      jobs: 1
      scheduler: null
      time_limit: null
      dry_run: false
      report: true
      baseline: null
      target_ric: 0.2
      x: null
      panels: null
      rows: [10, 20, 30, 40, 60, 80, 120, 160]
      energy: 25
      secants: 2000
      test_secants: all
      holdout: 0
      trials: 25
      energy_search: {_target_: csbench.designers.Amuse}
      data: {_target_: csbench.data.Squares, image_size: 16, square_size: 8, step: 1}
      designers:
        amuse: {_target_: csbench.designers.Amuse, loss_bound: printed, eta: null}
        pca: {_target_: csbench.designers.Pca, of: secants}
        gaussian: {_target_: csbench.designers.Gaussian}
      kind: ric
      energy_rule: exact
      floor_trials: 10
  experiment=figure2:
    config:
      seed: 0
      out: null
      jobs: 1
      scheduler: null
      time_limit: null
      dry_run: false
      report: true
      baseline: null
      target_ric: 0.2
      x: null
      panels: null
      rows: 100
      energy: search
      secants: 2000
      test_secants: all
      holdout: 0
      trials: 5
      energy_search: {_target_: csbench.designers.Amuse}
      data: {_target_: csbench.data.Squares, image_size: 16, square_size: 8, step: 1}
      designers:
        amuse: {_target_: csbench.designers.Amuse, loss_bound: printed, eta: null}
        gaussian: {_target_: csbench.designers.Gaussian}
      decoders:
        bpdn: {_target_: csbench.decoders.BasisPursuit, radius: null, backend: cvxpy, quantile: 0.95, nonnegative: false, subtract_mean: false, basis: pixels, image_shape: null}
      noise: {_target_: csbench.noise.CommonVariance}
      kind: recovery
      energy_rule: exact
      snr_db: [0, 10, 20, 30, 40]
      test_signals: 10
  experiment=decode matrix.path=phi.npy measurements.path=y.npy:
    config:
      seed: 0
      out: null
      jobs: 1
      scheduler: null
      time_limit: null
      dry_run: false
      report: true
      baseline: null
      target_ric: 0.2
      x: null
      panels: null
      decoders:
        bpdn_fast: {_target_: csbench.decoders.BasisPursuit, radius: null, backend: fast, quantile: 0.95, nonnegative: false, subtract_mean: false, basis: pixels, image_shape: null}
      kind: decode
      matrix: {path: phi.npy, variable: null, transpose: false, header: auto, decimal: auto, max_gigabytes: 2}
      measurements: {path: y.npy, variable: null, transpose: auto, header: auto, decimal: auto, max_gigabytes: 2}
      sigma: 0
  ? experiment=recovery designers=[adagio,amuse,amuse_sound,bernoulli,duarte_sapiro,elad,file,gaussian,minimax,minimax_regularised,numax,orthonormal,pca,qr_sensors,sdp] designers.file.path=phi.npy decoders=[bpdn,bpdn_fast,least_squares,lmmse,muse,omp,tv] rows=4 trials=1
  : folder: outputs/recovery-533e1bc6
    config:
      seed: 0
      out: null
      jobs: 1
      scheduler: null
      time_limit: null
      dry_run: false
      report: true
      baseline: null
      target_ric: 0.2
      x: null
      panels: null
      rows: 4
      energy: rows
      secants: 20000
      test_secants: all
      holdout: 0.25
      trials: 1
      energy_search: {_target_: csbench.designers.Amuse}
      data: {_target_: csbench.data.Squares, image_size: 16, square_size: 8, step: 1}
      designers:
        adagio: {_target_: csbench.designers.Adagio}
        amuse: {_target_: csbench.designers.Amuse, loss_bound: printed, eta: null}
        amuse_sound: {_target_: csbench.designers.Amuse, loss_bound: sound, eta: null}
        bernoulli: {_target_: csbench.designers.Bernoulli}
        duarte_sapiro: {_target_: csbench.designers.DuarteSapiro, basis: dictionary, image_shape: null}
        elad: {_target_: csbench.designers.Elad, basis: dct, image_shape: null, iterations: 50, share: 0.2, shrink: 0.6}
        file: {_target_: csbench.designers.MatrixFile, path: phi.npy, variable: null, transpose: false, leading_rows: false, header: auto, decimal: auto, max_gigabytes: 2}
        gaussian: {_target_: csbench.designers.Gaussian}
        minimax: {_target_: csbench.designers.Minimax, effort: 1.0, regularise: false}
        minimax_regularised: {_target_: csbench.designers.Minimax, effort: 1.0, regularise: true}
        numax: {_target_: csbench.designers.NuMax, iterations: 3000}
        orthonormal: {_target_: csbench.designers.Orthonormal}
        pca: {_target_: csbench.designers.Pca, of: secants}
        qr_sensors: {_target_: csbench.designers.QrSensors}
        sdp: {_target_: csbench.designers.Sdp}
      decoders:
        bpdn: {_target_: csbench.decoders.BasisPursuit, radius: null, backend: cvxpy, quantile: 0.95, nonnegative: false, subtract_mean: false, basis: pixels, image_shape: null}
        bpdn_fast: {_target_: csbench.decoders.BasisPursuit, radius: null, backend: fast, quantile: 0.95, nonnegative: false, subtract_mean: false, basis: pixels, image_shape: null}
        least_squares: {_target_: csbench.decoders.LeastSquares}
        lmmse: {_target_: csbench.decoders.LinearMmse}
        muse: {_target_: csbench.decoders.Muse, l1_radius: null, rounds: 2000, subtract_mean: false, basis: pixels, image_shape: null}
        omp: {_target_: csbench.decoders.Omp, radius: null, quantile: 0.95, subtract_mean: false, basis: pixels, image_shape: null}
        tv: {_target_: csbench.decoders.TotalVariation, radius: null, quantile: 0.95, isotropic: true, nonnegative: false, subtract_mean: false, image_shape: null}
      noise: {_target_: csbench.noise.CommonVariance}
      kind: recovery
      energy_rule: exact
      snr_db: [0, 10, 20, 30, 40]
      test_signals: 50
  data=file data.path=phi.npy holdout=0 designers=[pca] designers.pca.label=P:
    config:
      seed: 0
      out: null
      jobs: 1
      scheduler: null
      time_limit: null
      dry_run: false
      report: true
      baseline: null
      target_ric: 0.2
      x: null
      panels: null
      rows: [10, 20, 40]
      energy: null
      secants: 20000
      test_secants: all
      holdout: 0
      trials: 5
      energy_search: {_target_: csbench.designers.Amuse}
      data: {_target_: csbench.data.File, path: phi.npy, test_path: null, variable: null, test_variable: null, sample_axis: null, label_column: auto, header: auto, footer: auto, decimal: auto, window: null, patch: null, stride: null, image_shape: null, offset: 0, count: null, shuffle_seed: null, max_gigabytes: 2}
      designers:
        pca: {_target_: csbench.designers.Pca, of: secants, label: P}
      kind: ric
      energy_rule: at_most
      floor_trials: 10
  -m experiment=recovery data=sparse,subpixel_squares noise=own_snr,before_sensing snr_db=inf trials=1:
    config:
      seed: 0
      out: null
      jobs: 1
      scheduler: null
      time_limit: null
      dry_run: false
      report: true
      baseline: null
      target_ric: 0.2
      x: null
      panels: null
      rows: 40
      energy: rows
      secants: 20000
      test_secants: all
      holdout: 0.25
      trials: 1
      energy_search: {_target_: csbench.designers.Amuse}
      data: {_target_: csbench.data.Sparse, length: 256, sparsity: 10, count: 400, nonnegative: false, seed: 0}
      designers:
        amuse: {_target_: csbench.designers.Amuse, loss_bound: printed, eta: null}
        pca: {_target_: csbench.designers.Pca, of: secants}
        gaussian: {_target_: csbench.designers.Gaussian}
      decoders:
        bpdn_fast: {_target_: csbench.decoders.BasisPursuit, radius: null, backend: fast, quantile: 0.95, nonnegative: false, subtract_mean: false, basis: pixels, image_shape: null}
      noise: {_target_: csbench.noise.OwnSnr}
      kind: recovery
      energy_rule: exact
      snr_db: .inf
      test_signals: 50
  data=digits designers=[] +designers.own={_target_:csbench.designers.Minimax,effort:2}:
    config:
      seed: 0
      out: null
      jobs: 1
      scheduler: null
      time_limit: null
      dry_run: false
      report: true
      baseline: null
      target_ric: 0.2
      x: null
      panels: null
      rows: [10, 20, 40]
      energy: null
      secants: 20000
      test_secants: all
      holdout: 0.25
      trials: 5
      energy_search: {_target_: csbench.designers.Amuse}
      data: {_target_: csbench.data.Digits}
      kind: ric
      energy_rule: at_most
      floor_trials: 10
      designers:
        own: {_target_: csbench.designers.Minimax, effort: 2}
