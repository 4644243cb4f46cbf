// Prints, as JSON, what LLVM knows of one target, or with no triple the names of all intrinsics.
// tools/generate_targets.py builds and runs it.

#include "llvm/CodeGen/MIRYamlMapping.h"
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

static Object opcodes(const TargetInstrInfo &TII, const TargetRegisterInfo &TRI) {
  auto Registers = [&](ArrayRef<MCPhysReg> All) {
    Array Names;
    for (MCPhysReg Reg : All)
      Names.push_back(lower(TRI.getName(Reg)));
    return Names;
  };
  Object All;
  for (unsigned Opcode = 0; Opcode < TII.getNumOpcodes(); ++Opcode) {
    const MCInstrDesc &Desc = TII.get(Opcode);
    Array Has, Ties;
    for (auto [Flag, Name] : Properties)
      if (Desc.getFlags() >> Flag & 1)
        Has.push_back(Name);
    for (unsigned Use = 0; Use < Desc.getNumOperands(); ++Use)
      if (int Def = Desc.getOperandConstraint(Use, MCOI::TIED_TO); Def >= 0)
        Ties.push_back(Array{Use, Def});
    All[TII.getName(Opcode)] = Array{Desc.getNumOperands(),           Desc.getNumDefs(),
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

static Object describe(const TargetMachine &TM, const TargetSubtargetInfo &STI) {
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

  Object Out{{"opcodes", opcodes(TII, TRI)},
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

int main(int Count, char **Arguments) {
  if (Count < 2) {
    Object Overloaded;
    for (unsigned ID = 1; ID < Intrinsic::num_intrinsics; ++ID)
      Overloaded[Intrinsic::getBaseName(ID)] = Intrinsic::isOverloaded(ID);
    outs() << json::Value(std::move(Overloaded));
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
  std::unique_ptr<TargetMachine> TM(Found->createTargetMachine(TT, "", "", {}, std::nullopt));
  LLVMContext Context;
  Module M("", Context);
  Function *F = Function::Create(FunctionType::get(Type::getVoidTy(Context), false),
                                 Function::ExternalLinkage, "f", M);
  outs() << json::Value(describe(*TM, *TM->getSubtargetImpl(*F)));
}
