from .history import HistoryCheck as HistoryCheck
from .validation import Validation as Validation
from .validation import validate as validate
