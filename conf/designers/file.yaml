file:
  _target_: csbench.designers.MatrixFile
  path: ???  # a file that holds the matrix, one measurement a row
  variable: null  # which array or sheet, where the file has several
  transpose: false  # true: the file has one measurement a column
  leading_rows: false  # true: take the first rows when fewer are asked for
  header: auto  # whether a table's first row names its columns: auto | true | false | its last line
  decimal: auto  # a table's decimal mark: auto | point | comma
  max_gigabytes: 2  # refuse a file that is larger, unpacked or as float64
