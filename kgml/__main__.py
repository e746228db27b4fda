import sys

from kgml.cli import main

sys.exit(main())
