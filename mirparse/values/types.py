"""GlobalISel's low-level types."""

from mirparse.values.base import Value, value


@value
class ScalarType(Value):
    """`s32`. Trunk also tells integers and floats apart: `kind` is then 'i', 'f' or 'bf'."""

    bits: int
    kind: str = "s"

    def _spell(self) -> str:
        return f"{self.kind}{self.bits}"


@value
class PointerType(Value):
    """A pointer in an address space: `p0`."""

    address_space: int

    def _spell(self) -> str:
        return f"p{self.address_space}"


@value
class VectorType(Value):
    """A vector of scalars or of pointers: `<4 x s32>`, or `<vscale x 4 x s32>`."""

    count: int
    element: ScalarType | PointerType
    scalable: bool = False

    def _spell(self) -> str:
        return f"<{'vscale x ' * self.scalable}{self.count} x {self.element}>"


LowLevelType = ScalarType | PointerType | VectorType


def is_oversized(type: object) -> bool:
    """Whether llc cannot read it. It writes such types for large memory operands."""
    element = type.element if isinstance(type, VectorType) else type
    return isinstance(element, ScalarType) and element.bits >= 1 << 16
