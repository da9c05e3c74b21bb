"""Text to graph and back."""

from pyrepro_opt.text.directive import Directive
from pyrepro_opt.text.printer import Printer, PrintOptions, print_document, print_pieces
from pyrepro_opt.text.reader import read_document
from pyrepro_opt.text.signature import Signature

__all__ = [
    "Directive",
    "PrintOptions",
    "Printer",
    "Signature",
    "print_document",
    "print_pieces",
    "read_document",
]
