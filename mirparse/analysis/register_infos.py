"""The classes and types of a function's virtual registers, looked up once for all analyses and views."""

from mirparse.core import MachineFunction, RegisterInfo
from mirparse.values.registers import virtual_register


class RegisterInfos(dict[int | str, RegisterInfo]):
    """`function.register_info`, by the register's name."""

    def __init__(self, function: MachineFunction) -> None:
        self._function = function

    def __missing__(self, name: int | str) -> RegisterInfo:
        info = self[name] = self._function.register_info(virtual_register(name))
        return info


def register_infos(function: MachineFunction) -> RegisterInfos:
    return function.derived(RegisterInfos)
