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
    address_space: int

    def _spell(self) -> str:
        return f"p{self.address_space}"


@value
class VectorType(Value):
    count: int
    element: ScalarType | PointerType
    scalable: bool = False

    def _spell(self) -> str:
        return f"<{'vscale x ' * self.scalable}{self.count} x {self.element}>"


LowLevelType = ScalarType | PointerType | VectorType
