"""Reading beyond the stored patches, which takes git, but nothing that changes a session."""

from ..service.browsing.judged_lines import line_now
from ..service.browsing.my_edits import my_edits
