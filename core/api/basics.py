"""What needs no model class, and so is quick to import."""

from ..base.files import read_file, read_stream, write_atomically
from ..base.paths import scratch as scratch_folder
from ..errors import Refusal
from ..git.location import locate
from ..service.callers import calling_agent
from ..turns.workers import start_spare as start_spare_worker
