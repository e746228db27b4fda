"""HTML from the Jinja templates in kgml/templates, in which every value is text."""

from functools import cache
from typing import TYPE_CHECKING

from kgml._util.text import visible

if TYPE_CHECKING:
    from jinja2 import Environment


def render(template: str, /, **values: object) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    return Environment(
        loader=PackageLoader("kgml"),
        autoescape=True,
        finalize=_spelled_out,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _spelled_out(value: object) -> object:
    """Escaping leaves control characters in. What a macro gives is markup, and is done."""
    return value if hasattr(value, "__html__") else visible(str(value))
