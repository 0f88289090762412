"""`python -m tensormorph`."""

import sys

from tensormorph.cli import main

sys.exit(main())
