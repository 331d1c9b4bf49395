from . import checks as checks
from . import constraints as constraints
from . import data as data
from . import decoders as decoders
from . import designers as designers
from . import noise as noise
from . import operators as operators
from . import predictors as predictors
from . import theory as theory
from .api.embedding import Embedding as Embedding
from .api.running import run as run
from .core.errors import InputError as InputError
from .core.traits import Traits as Traits
from .core.types import Dataset as Dataset
from .core.types import Design as Design
from .core.types import Recovery as Recovery
from .core.types import Wholes as Wholes
from .data.file import load_signals as load_signals
from .data.squares import translating_squares as translating_squares
from .fitting.certificate import lower_bound as lower_bound
from .pipeline.codec import Codec as Codec
from .results.loading import load_results as load_results
from .secants import Secants as Secants

__version__: str
