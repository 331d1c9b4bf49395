from .digits import Digits as Digits
from .file import File as File
from .photos import Photos as Photos
from .sparse import Sparse as Sparse
from .squares import Squares as Squares
from .steering import Steering as Steering
