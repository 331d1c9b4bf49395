# Keys that every experiment has. Each experiment adds its own: see experiment/.
defaults:
  - _self_
  - experiment: ric

seed: 0  # every random stream comes from it
out: null  # the run's folder; null names one under outputs/ after the settings
jobs: 1  # cells computed at once
scheduler: null  # a Dask scheduler's address, such as tcp://127.0.0.1:8786
time_limit: null  # seconds for one cell
dry_run: false  # count the cells and stop

report: true  # write figures and report.html
baseline: null  # the designer that others are compared with; null takes gaussian, or the first
score: null  # the score that ranks and is plotted; null takes the experiment's own
target_ric: 0.2  # the summary gives the fewest rows that reach this
x: null  # the column on the figures' x axis; null chooses
panels: null  # the column that figures have a panel for; null chooses
