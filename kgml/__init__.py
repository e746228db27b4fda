"""Learn readable models from knowledge graphs, and publish them as RDF/OWL rules."""

import lazy_loader

__version__ = "0.1.0"

# The public names are listed in __init__.pyi. Each is imported on first use, since scikit-learn
# alone takes a second to load.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
