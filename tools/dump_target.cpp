// Prints, as JSON, what LLVM knows of one triple, CPU and features, or with none of all intrinsics.
// tools/generate_targets.py builds and runs it.

#include "llvm/CodeGen/MIRFormatter.h"
#include "llvm/CodeGen/MIRYamlMapping.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/RegisterBank.h"
#include "llvm/CodeGen/RegisterBankInfo.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include <map>

using namespace llvm;
using json::Array;
using json::Object;

static const std::pair<MCID::Flag, const char *> Properties[] = {
    {MCID::Variadic, "variadic"},     {MCID::Pseudo, "pseudo"},
    {MCID::Meta, "meta"},             {MCID::PreISelOpcode, "generic"},
    {MCID::Call, "call"},             {MCID::Return, "return"},
    {MCID::Branch, "branch"},         {MCID::IndirectBranch, "indirect_branch"},
    {MCID::Barrier, "barrier"},       {MCID::Terminator, "terminator"},
    {MCID::Compare, "compare"},       {MCID::Select, "select"},
    {MCID::MoveImm, "move_immediate"}, {MCID::MoveReg, "move_register"},
    {MCID::MayLoad, "load"},          {MCID::MayStore, "store"},
    {MCID::Commutable, "commutable"}, {MCID::Convergent, "convergent"},
    {MCID::Predicable, "predicable"}, {MCID::UnmodeledSideEffects, "side_effects"},
    {MCID::DelaySlot, "delay_slot"},  {MCID::VariadicOpsAreDefs, "variadic_defs"},
};

static const std::pair<TargetStackID::Value, const char *> StackIDs[] = {
    {TargetStackID::Default, "default"},
    {TargetStackID::SGPRSpill, "sgpr-spill"},
    {TargetStackID::ScalableVector, "scalable-vector"},
    {TargetStackID::ScalablePredicateVector, "scalable-predicate-vector"},
    {TargetStackID::WasmLocal, "wasm-local"},
    {TargetStackID::NoAlloc, "noalloc"},
};

static std::string lower(StringRef Name) { return Name.lower(); }

template <typename Pairs> static Array names(const Pairs &All) {
  Array Names;
  for (const auto &Pair : All)
    Names.push_back(Pair.second);
  return Names;
}

// Its kind, role, class and type variable.
static Array operand(const TargetInstrInfo &TII, const TargetRegisterInfo &TRI, const MCInstrDesc &Desc,
                     unsigned Index) {
  const MCOperandInfo &Info = Desc.operands()[Index];
  const TargetRegisterClass *Class = TII.getRegClass(Desc, Index);
  bool IsGenericImm = Info.isGenericImm() && isPreISelGenericOpcode(Desc.getOpcode());
  const char *Kind = Info.OperandType == MCOI::OPERAND_REGISTER                           ? "register"
                     : Info.OperandType == MCOI::OPERAND_IMMEDIATE || IsGenericImm ? "immediate"
                     : Info.OperandType == MCOI::OPERAND_PCREL                            ? "label"
                     : Info.isGenericType()                                               ? "generic"
                     : Info.OperandType >= MCOI::OPERAND_FIRST_TARGET                     ? "target"
                                                                                          : "any";
  const char *Role = Info.isOptionalDef()                       ? "optional def"
                     : Info.isPredicate()                       ? "predicate"
                     : Info.OperandType == MCOI::OPERAND_MEMORY ? "address"
                                                                : "";
  return Array{Kind, Role, Class ? Array{lower(TRI.getRegClassName(Class))} : Array{},
               Info.isGenericType() ? json::Value(Info.getGenericTypeIndex()) : nullptr};
}

static bool takesMnemonic(MachineFunction &MF, const MCInstrDesc &Desc) {
  MachineInstr *MI = MF.CreateMachineInstr(Desc, DebugLoc(), /*NoImplicit=*/true);
  std::string Printed;
  raw_string_ostream Stream(Printed);
  MF.getSubtarget().getInstrInfo()->getMIRFormatter()->printImm(Stream, *MI, 0, 0);
  return StringRef(Printed).starts_with(".");
}

static Object opcodes(MachineFunction &MF, const TargetInstrInfo &TII, const TargetRegisterInfo &TRI) {
  auto Registers = [&](ArrayRef<MCPhysReg> All) {
    Array Names;
    for (MCPhysReg Reg : All)
      Names.push_back(lower(TRI.getName(Reg)));
    return Names;
  };
  Object All;
  for (unsigned Opcode = 0; Opcode < TII.getNumOpcodes(); ++Opcode) {
    const MCInstrDesc &Desc = TII.get(Opcode);
    Array Has, Ties, Operands;
    if (takesMnemonic(MF, Desc))
      Has.push_back("mnemonic");
    if (!isTargetSpecificOpcode(Opcode))
      Has.push_back("shared");
    if (Opcode == TII.getCallFrameSetupOpcode())
      Has.push_back("frame_setup");
    if (Opcode == TII.getCallFrameDestroyOpcode())
      Has.push_back("frame_destroy");
    for (unsigned Index = 0; Index < Desc.getNumOperands(); ++Index)
      Operands.push_back(operand(TII, TRI, Desc, Index));
    for (auto [Flag, Name] : Properties)
      if (Desc.getFlags() >> Flag & 1)
        Has.push_back(Name);
    for (unsigned Use = 0; Use < Desc.getNumOperands(); ++Use)
      if (int Def = Desc.getOperandConstraint(Use, MCOI::TIED_TO); Def >= 0)
        Ties.push_back(Array{Use, Def});
    All[TII.getName(Opcode)] = Array{std::move(Operands),             Desc.getNumDefs(),
                                     Registers(Desc.implicit_defs()), Registers(Desc.implicit_uses()),
                                     std::move(Ties),                 std::move(Has)};
  }
  return All;
}

// Reads an empty mapping, and notes each key that it is asked for.
struct KeyLister : yaml::Input {
  Array Keys;
  KeyLister() : Input("{}") {}
  bool preflightKey(StringRef Key, bool, bool, bool &UseDefault, void *&) override {
    Keys.push_back(Key.str());
    UseDefault = true;
    return false;
  }
};

// Writes every key, and notes the words that each enumeration offers.
struct ChoiceLister : yaml::Output {
  Object Choices;
  std::string Current;
  ChoiceLister(raw_ostream &Stream) : Output(Stream) { setWriteDefaultValues(true); }
  bool preflightKey(StringRef Key, bool Required, bool IsDefault, bool &UseDefault, void *&Saved) override {
    Current = Key.str();
    return Output::preflightKey(Key, Required, IsDefault, UseDefault, Saved);
  }
  bool matchEnumScalar(StringRef Word, bool Match) override {
    Choices.try_emplace(Current, Array()).first->second.getAsArray()->push_back(Word.str());
    return Output::matchEnumScalar(Word, Match);
  }
};

static void describeFunctionInfo(const TargetMachine &TM, Object &Out) {
  KeyLister Lister;
  std::string Defaults;
  raw_string_ostream Stream(Defaults);
  ChoiceLister Writer(Stream);
  if (std::unique_ptr<yaml::MachineFunctionInfo> Info{TM.createDefaultFuncInfoYAML()}) {
    Info->mappingImpl(Lister);
    Writer << Info;
  }
  Out["function_info_choices"] = std::move(Writer.Choices);
  Out["function_info_keys"] = std::move(Lister.Keys);
  Out["function_info_defaults"] = Defaults;
}

// Registers are given by their numbers here, as there are many.
static Object registerFile(MachineFunction &MF) {
  const TargetRegisterInfo &TRI = *MF.getSubtarget().getRegisterInfo();
  Array Names, Children, UnitLanes, Reserved, CalleeSaved, Classes, Indices;
  Object Masks, Banks;
  BitVector Reservations = TRI.getReservedRegs(MF);
  for (unsigned Reg = 0; Reg < TRI.getNumRegs(); ++Reg) {
    Names.push_back(Reg ? lower(TRI.getName(Reg)) : "noreg");
    BitVector Deeper(TRI.getNumRegs());
    Array Direct, Lanes;
    if (Reg) {
      std::map<unsigned, uint64_t> ByUnit;
      for (MCRegUnitMaskIterator Each(Reg, &TRI); Each.isValid(); ++Each)
        ByUnit[static_cast<unsigned>((*Each).first)] = (*Each).second.getAsInteger();
      for (auto [Unit, Mask] : ByUnit)
        Lanes.push_back(ByUnit.size() > 1 ? Mask : 1);
      for (MCPhysReg Sub : TRI.subregs(Reg))
        for (MCPhysReg Below : TRI.subregs(Sub))
          Deeper.set(Below);
      for (MCPhysReg Sub : TRI.subregs(Reg))
        if (!Deeper[Sub])
          Direct.push_back(Sub);
    }
    Children.push_back(std::move(Direct));
    UnitLanes.push_back(std::move(Lanes));
    if (Reservations[Reg])
      Reserved.push_back(Reg);
  }
  for (const MCPhysReg *Reg = TRI.getCalleeSavedRegs(&MF); Reg && *Reg; ++Reg)
    CalleeSaved.push_back(*Reg);
  for (const TargetRegisterClass *Class : TRI.regclasses()) {
    Array Members, Subclasses;
    Object Parts;
    for (MCPhysReg Reg : *Class)
      Members.push_back(Reg);
    for (const TargetRegisterClass *Other : TRI.regclasses())
      if (Class->hasSubClass(Other))
        Subclasses.push_back(Other->getID());
    for (unsigned Index = 1; Index < TRI.getNumSubRegIndices(); ++Index)
      if (TRI.getSubClassWithSubReg(Class, Index) == Class) {
        const TargetRegisterClass *Part = TRI.getSubRegisterClass(Class, Index);
        Parts[std::to_string(Index)] = Part ? json::Value(Part->getID()) : nullptr;
      }
    Classes.push_back(Array{TRI.getRegClassName(Class), Array{TRI.getRegSizeInBits(*Class).getKnownMinValue()},
                            Class->getLaneMask().getAsInteger(), std::move(Members), std::move(Subclasses),
                            std::move(Parts)});
  }
  for (unsigned Index = 1; Index < TRI.getNumSubRegIndices(); ++Index)
    Indices.push_back(Array{TRI.getSubRegIndexLaneMask(Index).getAsInteger(), TRI.getSubRegIdxSize(Index),
                            TRI.getSubRegIdxOffset(Index)});
  for (auto [Name, Bits] : zip(TRI.getRegMaskNames(), TRI.getRegMasks())) {
    Array Kept;
    for (unsigned Reg = 1; Reg < TRI.getNumRegs(); ++Reg)
      if (!MachineOperand::clobbersPhysReg(Bits, Reg))
        Kept.push_back(Reg);
    Masks[lower(Name)] = std::move(Kept);
  }
  // For each class, its weight and the pressure sets that it counts in.
  Array Pressure;
  for (const TargetRegisterClass *Class : TRI.regclasses()) {
    Array Sets;
    for (const int *Set = TRI.getRegClassPressureSets(Class); *Set != -1; ++Set)
      Sets.push_back(*Set);
    Pressure.push_back(Array{TRI.getRegClassWeight(Class).RegWeight, std::move(Sets)});
  }
  if (const RegisterBankInfo *RBI = MF.getSubtarget().getRegBankInfo())
    for (unsigned Bank = 0; Bank < RBI->getNumRegBanks(); ++Bank)
      Banks[lower(RBI->getRegBank(Bank).getName())] = RBI->getMaximumSize(Bank);
  return Object{{"names", std::move(Names)},       {"subregisters", std::move(Children)},
                {"unit_lanes", std::move(UnitLanes)},
                {"reserved", std::move(Reserved)}, {"callee_saved", std::move(CalleeSaved)},
                {"classes", std::move(Classes)},   {"indices", std::move(Indices)},
                {"masks", std::move(Masks)},       {"bank_sizes", std::move(Banks)},
                {"pressure", std::move(Pressure)}};
}

static Object describe(const TargetMachine &TM, MachineFunction &MF) {
  const TargetSubtargetInfo &STI = MF.getSubtarget();
  const TargetInstrInfo &TII = *STI.getInstrInfo();
  const TargetRegisterInfo &TRI = *STI.getRegisterInfo();
  Object Units, Classes;
  Array Dwarf, Banks, Indices, Masks, Stacks, RegisterFlags;
  for (unsigned Reg = 1; Reg < TRI.getNumRegs(); ++Reg) {
    Array Own;
    for (MCRegUnit Unit : TRI.regunits(Reg))
      Own.push_back(static_cast<unsigned>(Unit));
    Units[lower(TRI.getName(Reg))] = std::move(Own);
    if (TRI.getDwarfRegNum(Reg, true) >= 0)
      Dwarf.push_back(lower(TRI.getName(Reg)));
  }
  for (const TargetRegisterClass *Class : TRI.regclasses())
    Classes[lower(TRI.getRegClassName(Class))] = Class->isAllocatable();
  if (const RegisterBankInfo *RBI = STI.getRegBankInfo())
    for (unsigned Bank = 0; Bank < RBI->getNumRegBanks(); ++Bank)
      Banks.push_back(lower(RBI->getRegBank(Bank).getName()));
  for (unsigned Index = 1; Index < TRI.getNumSubRegIndices(); ++Index)
    Indices.push_back(TRI.getSubRegIndexName(Index));
  for (const char *Mask : TRI.getRegMaskNames())
    Masks.push_back(lower(Mask));
  for (auto [ID, Name] : StackIDs)
    if (STI.getFrameLowering()->isSupportedStackID(ID))
      Stacks.push_back(Name);
  // LLVM can be asked about a flag of virtual registers, but cannot list them.
  if (TRI.getVRegFlagValue("WWM_REG"))
    RegisterFlags.push_back("WWM_REG");

  Object Out{{"opcodes", opcodes(MF, TII, TRI)},
             {"register_file", registerFile(MF)},
             {"data_layout", TM.createDataLayout().getStringRepresentation()},
             {"register_units", std::move(Units)},
             {"dwarf_registers", std::move(Dwarf)},
             {"classes", std::move(Classes)},
             {"banks", std::move(Banks)},
             {"subregister_indices", std::move(Indices)},
             {"masks", std::move(Masks)},
             {"stack_ids", std::move(Stacks)},
             {"register_flags", std::move(RegisterFlags)},
             {"direct_flags", names(TII.getSerializableDirectMachineOperandTargetFlags())},
             {"bit_flags", names(TII.getSerializableBitmaskMachineOperandTargetFlags())},
             {"memory_flags", names(TII.getSerializableMachineMemOperandTargetFlags())},
             {"indices", names(TII.getSerializableTargetIndices())}};
  describeFunctionInfo(TM, Out);
  return Out;
}

static Object intrinsics() {
  LLVMContext Context;
  Object All;
  for (unsigned ID = 1; ID < Intrinsic::num_intrinsics; ++ID) {
    AttributeSet Attributes = Intrinsic::getFnAttributes(Context, ID);
    Array Has;
    if (Intrinsic::isOverloaded(ID))
      Has.push_back("overloaded");
    if (!Attributes.getMemoryEffects().doesNotAccessMemory())
      Has.push_back("memory");
    if (Attributes.hasAttribute(Attribute::Convergent))
      Has.push_back("convergent");
    All[Intrinsic::getBaseName(ID)] = std::move(Has);
  }
  return All;
}

int main(int Count, char **Arguments) {
  if (Count < 4) {
    outs() << json::Value(intrinsics());
    return 0;
  }
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  Triple TT(Triple::normalize(Arguments[1]));
  std::string Error;
  const Target *Found = TargetRegistry::lookupTarget(TT, Error);
  if (!Found) {
    errs() << Error << '\n';
    return 1;
  }
  std::unique_ptr<TargetMachine> TM(Found->createTargetMachine(TT, Arguments[2], Arguments[3], {}, std::nullopt));
  LLVMContext Context;
  Module M("", Context);
  Function *F = Function::Create(FunctionType::get(Type::getVoidTy(Context), false),
                                 Function::ExternalLinkage, "f", M);
  M.setDataLayout(TM->createDataLayout());
  MachineModuleInfo MMI(TM.get());
  // Like a function that is read from MIR, a kernel reserves no registers for its stack by default.
  CallingConv::ID Convention = TT.isAMDGCN() ? CallingConv::AMDGPU_KERNEL : CallingConv::C;
  F->setCallingConv(Convention);
  // The default size of a work group would leave a wave only a part of the vector registers.
  F->addFnAttr("amdgpu-flat-work-group-size", "1,32");
  F->addFnAttr("amdgpu-agpr-alloc", "256");
  MachineFunction &Plain = MMI.getOrCreateMachineFunction(*F);
  Plain.getFrameInfo().setMaxCallFrameSize(0);
  Array AlwaysReserved;
  BitVector Reserved = Plain.getSubtarget().getRegisterInfo()->getReservedRegs(Plain);
  for (unsigned Reg : Reserved.set_bits())
    AlwaysReserved.push_back(Reg);

  // A frame that needs every pointer, so that all the registers that may be reserved are.
  F = Function::Create(F->getFunctionType(), Function::ExternalLinkage, "g", M);
  F->setCallingConv(Convention);
  F->addFnAttr("frame-pointer", "all");
  MachineFunction &MF = MMI.getOrCreateMachineFunction(*F);
  MF.getFrameInfo().CreateVariableSizedObject(Align(1), nullptr);
  MF.getFrameInfo().CreateStackObject(1 << 20, Align(256), false);
  MF.getFrameInfo().setLocalFrameSize(1 << 20);
  MF.getFrameInfo().setMaxCallFrameSize(0);
  Object Out = describe(*TM, MF);
  Out["always_reserved"] = std::move(AlwaysReserved);
  outs() << json::Value(std::move(Out));
}
