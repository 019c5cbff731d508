import sys

from numtopo.cli import main

sys.exit(main())
