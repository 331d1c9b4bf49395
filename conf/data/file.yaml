_target_: csbench.data.File
path: ???  # a file of signals, or a folder of images
test_path: null  # a separate file of test signals, read with the same options
variable: null  # which array, sheet or channel, where the file has several
test_variable: null  # the array of test signals, in test_path or else in path
sample_axis: null  # the axis that counts the signals: 0, -1, ...
label_column: auto  # columns to leave out: auto | none | a name, a position from 0, or a list
header: auto  # whether a table's first row names its columns: auto | true | false | its last line
footer: auto  # whether its last row is a total or a note: auto | true | false | how many rows
decimal: auto  # a table's decimal mark: auto | point | comma
window: null  # cut each signal into windows of this length
patch: null  # cut each image into patches: a side, or [height, width]
stride: null  # step between windows or patches; null: they do not overlap
image_shape: null  # [height, width] of signals that are stored flat, row by row
offset: 0  # signals to pass over
count: null  # signals to keep; null: all
shuffle_seed: null  # shuffle before offset and count, for a random subset
max_gigabytes: 2  # refuse data that are larger, unpacked or as float64
gaps: refuse  # NaN, fill values, empty cells: refuse | drop_signals | drop_positions
channels: false  # true keeps a signal's colours, leads or bands together
channel_axis: null  # their axis in an array; null: as the format says, or else the shortest
target_column: null  # a table's column of classes or quantities, a list of them, or folder
group_column: null  # a table's column of patients or subjects, folder, or none; no split parts a group
target_path: null  # a file of targets, one for each signal
test_target_path: null  # the same for the test signals
target_variable: null  # the targets' array, in target_path or else in path
test_target_variable: null  # the same for the test signals
