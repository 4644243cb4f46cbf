from .opcodes import Opcode as Opcode
from .opcodes import OperandInfo as OperandInfo
from .target import Target as Target
from .target import find_target as find_target
from .target import guess_architecture as guess_architecture
from .target import shipped_target as shipped_target
from .target import target_name as target_name
