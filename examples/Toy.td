// A small target that LLVM does not have. docs/llvm.md shows how mirparse learns it from a build.

include "llvm/Target/Target.td"

let Namespace = "Toy" in {
  def sub_lo : SubRegIndex<32>;
  def sub_hi : SubRegIndex<32, 32>;

  foreach n = 0...7 in
    def R#n : Register<"r"#n>, DwarfRegNum<[n]>;
  def FLAGS : Register<"flags">;

  let SubRegIndices = [sub_lo, sub_hi], CoveredBySubRegs = true in {
    def D0 : RegisterWithSubRegs<"d0", [R0, R1]>;
    def D1 : RegisterWithSubRegs<"d1", [R2, R3]>;
  }
}

def GPR : RegisterClass<"Toy", [i32], 32, (sequence "R%u", 0, 7)>;
def Pair : RegisterClass<"Toy", [i64], 64, (add D0, D1)>;
def CCR : RegisterClass<"Toy", [i32], 32, (add FLAGS)> { let isAllocatable = false; let CopyCost = -1; }

def IntBank : RegisterBank<"Int", [GPR, Pair]>;
def CSR_Toy : CalleeSavedRegs<(add R4, R5, R6, R7)>;

def label : Operand<OtherVT> { let OperandType = "OPERAND_PCREL"; }
def address : Operand<i32> { let MIOperandInfo = (ops GPR:$base, i32imm:$offset); }

class Op<dag outs, dag ins> : Instruction {
  let Namespace = "Toy";
  let OutOperandList = outs;
  let InOperandList = ins;
  let hasSideEffects = false;
}

def MOVI : Op<(outs GPR:$dst), (ins i32imm:$value)> { let isMoveImm = true; }
def ADD : Op<(outs GPR:$dst), (ins GPR:$lhs, GPR:$rhs)> {
  let Constraints = "$lhs = $dst";
  let Defs = [FLAGS];
}

let mayLoad = true in {
  def LOAD32 : Op<(outs GPR:$dst), (ins address:$addr, i32imm:$cache)>;
  def LOAD64 : Op<(outs Pair:$dst), (ins address:$addr, i32imm:$cache)>;
  def LOAD32_ABS : Op<(outs GPR:$dst), (ins i32imm:$where, i32imm:$cache)>;
}

def CALL : Op<(outs), (ins GPR:$callee, variable_ops)> { let isCall = true; }

let isTerminator = true in {
  def BCC : Op<(outs), (ins label:$target, i32imm:$cond)> {
    let isBranch = true;
    let Uses = [FLAGS];
  }
  let isBarrier = true in {
    def JUMP : Op<(outs), (ins label:$target)> { let isBranch = true; }
    def RET : Op<(outs), (ins)> { let isReturn = true; }
  }
}

// Since LLVM 22, a target says which class the generic opcodes' pointers have.
defm : RemapAllTargetPseudoPointerOperands<GPR>;

def ToyInstrInfo : InstrInfo;
def Toy : Target { let InstructionSet = ToyInstrInfo; }
