from .evidence import only_moves as only_moves
from .history import HistoryCheck as HistoryCheck
from .validation import Validation as Validation
from .validation import validate as validate
