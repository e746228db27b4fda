"""The folder in which kgml keeps WordNet and the answers of endpoints."""

import os
from pathlib import Path

from kgml.files import user_path
from kgml.messages import KgmlError


def cache_folder(part: str) -> Path:
    """A folder of the user's cache, which only the user can read. KGML_CACHE moves it."""
    from platformdirs import user_cache_dir

    folder = user_path(os.environ.get("KGML_CACHE") or user_cache_dir("kgml")) / part
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise KgmlError(
            f"Can't make the cache folder {folder}: {error.strerror}."
            " Set KGML_CACHE to a folder that you can write to."
        ) from error
    return folder
