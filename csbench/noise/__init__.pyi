from .converter import Converter as Converter
from .gaussian import BeforeSensing as BeforeSensing
from .gaussian import CommonVariance as CommonVariance
from .gaussian import OwnSnr as OwnSnr
from .measurement import Measurement as Measurement
from .poisson import Poisson as Poisson
