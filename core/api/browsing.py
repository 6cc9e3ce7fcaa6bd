"""Reading beyond the stored patches, which takes git, but nothing that changes a session."""

from ..service.edits import my_edits
from ..service.lines import line_now
