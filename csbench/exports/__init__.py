"""What `csbench export` writes for devices and other programs. Each writer says what it did."""
