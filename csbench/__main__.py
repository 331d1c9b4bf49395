import sys

from csbench.cli.main import main

sys.exit(main())
