/// \file
/// Prints LLVM IR for groups of one thread. The entry point unpacks the
/// arguments for a second function, whose parameters can be marked noalias.

#include <vector>

#include "Codegen/Printers/LLVMArithmetic.h"
#include "Codegen/Printers/LLVMWriter.h"
#include "Codegen/Printers/Printers.h"

namespace streamexecutor::detail::ir {
namespace {

class LLVMPrinter {
public:
  LLVMPrinter(const Function &Kernel, const CodeTarget &Target)
      : Kernel(Kernel), Target(Target), Values(Kernel.Body.size()) {}

  std::string run() {
    for (std::uint32_t I = 0; I < Kernel.WordCount; ++I)
      Words.push_back(Out.assign(
          "load i64, ptr ",
          Out.assign("getelementptr i64, ptr %words, i64 ", I), ", align 8"));
    for (std::size_t I = 0; I < Kernel.Memories.size(); ++I)
      Memories.push_back(locate(I));

    Type Index{Scalar::I32};
    GroupId = openLoop({Index, "%begin"}, {Index, "%end"}, {Index, "1"});
    for (std::size_t I = 0; I < Kernel.Body.size(); ++I)
      Values[I] = print(Kernel.Body[I]);
    closeBlock();
    Out.line("ret void");
    return printModule();
  }

private:
  struct Block {
    std::size_t Number;
    /// For a loop, the instruction that gives the counter's next value.
    std::string Advance;
  };

  std::string locate(std::size_t Number) {
    const Memory &Array = Kernel.Memories[Number];
    if (Array.isShared())
      return Out.allocate(concat("[", Array.SharedCount, " x ",
                                 LLVMWriter::printType({Array.Element}),
                                 "], align 64"));
    return Out.assign("getelementptr i8, ptr %p", Number, ", i64 ",
                      Words[Array.OffsetWord]);
  }

  std::string printModule() const {
    LLVMWriter Entry;
    int Slot = 0;
    auto LoadAddress = [&] {
      return Entry.assign(
          "load ptr, ptr ",
          Entry.assign("getelementptr ptr, ptr %arguments, i64 ", Slot++));
    };
    std::string Parameters;
    std::string Arguments;
    for (std::size_t I = 0; I < Kernel.Memories.size(); ++I) {
      const Memory &Array = Kernel.Memories[I];
      if (Array.isShared())
        continue;
      Parameters += concat("ptr ", Array.MayAlias ? "" : "noalias ",
                           Array.IsReadOnly ? "readonly " : "", "%p", I, ", ");
      Arguments +=
          concat("ptr ", Entry.assign("load ptr, ptr ", LoadAddress()), ", ");
    }
    Entry.line("tail call void @groups.run(", Arguments, "ptr ", LoadAddress(),
               ", i32 %begin, i32 %end)");
    return concat(
        "define internal void @groups.run(", Parameters,
        "ptr noalias readonly %words, i32 %begin, i32 %end) nounwind "
        "\"prefer-vector-width\"=\"",
        Target.VectorBytes * 8, "\" {\n", Out.getBody(), "}\n\ndefine void @",
        Kernel.Name, "(ptr %arguments, i32 %begin, i32 %end) nounwind {\n",
        Entry.getBody(), "  ret void\n}\n\n", Out.getDeclarations(), "\n");
  }

  LLVMValue print(const Instruction &I) {
    std::vector<LLVMValue> In;
    for (ValueId Input : I.Operands)
      In.push_back(Values[Input]);
    switch (I.Code) {
    case Opcode::Constant:
      return Out.constant(I.Result, I.Immediate);
    case Opcode::Word:
      return {I.Result, Words[I.Immediate]};
    case Opcode::GroupId:
      return GroupId;
    case Opcode::LocalId:
      return Out.constant(I.Result, 0);
    case Opcode::Compute:
      return writeCompute(Out, Target, I.Operation, In);
    case Opcode::Convert:
      return writeConvert(Out, In[0], I.Result.Element);
    case Opcode::Bitcast:
      return Out.cast("bitcast", In[0], I.Result.Element);
    case Opcode::Pack:
      return In.size() == 1 ? extract(In[0], 0, 0, I.Result.Lanes)
                            : Out.join(std::move(In));
    case Opcode::Extract:
      return extract(In[0], static_cast<int>(I.Immediate), I.Step,
                     I.Result.Lanes);
    case Opcode::Any: {
      std::string Bits = concat("i", In[0].Of.Lanes);
      return {I.Result,
              Out.assign("icmp ne ", Bits, " ",
                         Out.assign("bitcast ", In[0].typed(), " to ", Bits),
                         ", 0")};
    }
    case Opcode::AtomicAdd:
      return {I.Result,
              Out.assign("atomicrmw add ptr ", printAddress(I.Immediate, In[0]),
                         ", ", In[1].typed(), " monotonic")};
    case Opcode::Load:
      return load(I.Result, printPlace(I.Immediate, In[0]));
    case Opcode::Store:
      store(In[1], printPlace(I.Immediate, In[0]));
      break;
    case Opcode::Declare: {
      std::string Pointer = Out.allocate(LLVMWriter::printType(I.Result));
      store(In[0], Pointer);
      return {I.Result, Pointer};
    }
    case Opcode::Get:
      return load(I.Result, In[0].Name);
    case Opcode::Set:
      store(In[1], In[0].Name);
      break;
    case Opcode::Loop:
      return openLoop(In[0], In[1], In[2]);
    case Opcode::If:
      OpenBlocks.push_back({NextBlock++, {}});
      enterBlockIf(In[0]);
      break;
    case Opcode::End:
      closeBlock();
      break;
    case Opcode::BreakIf:
      leaveLoopIf(In[0]);
      break;
    case Opcode::Barrier:
      break;
    case Opcode::Shuffle:
      return In[0];
    }
    return {};
  }

  LLVMValue extract(const LLVMValue &V, int First, int Step, int Count) {
    std::vector<int> Lanes(Count);
    for (int I = 0; I < Count; ++I)
      Lanes[I] = First + I * Step;
    return Out.pick(V, Lanes);
  }

  std::string printAddress(std::size_t Number, const LLVMValue &Index) {
    return Out.assign("getelementptr inbounds ",
                      LLVMWriter::printType({Kernel.Memories[Number].Element}),
                      ", ptr ", Memories[Number], ", ", Index.typed());
  }

  /// A pointer to an element, then the alignment that it is sure to have.
  std::string printPlace(std::size_t Number, const LLVMValue &Index) {
    return concat(printAddress(Number, Index), ", align ",
                  getBitCount(Kernel.Memories[Number].Element) / 8);
  }

  LLVMValue load(Type Of, const std::string &Place) {
    return {Of,
            Out.assign("load ", LLVMWriter::printType(Of), ", ptr ", Place)};
  }

  void store(const LLVMValue &V, const std::string &Place) {
    Out.line("store ", V.typed(), ", ptr ", Place);
  }

  void continueAt(const std::string &Label) {
    Out.line("br label %", Label);
    Out.label(Label);
  }

  void enterBlockIf(const LLVMValue &Condition) {
    std::size_t N = OpenBlocks.back().Number;
    Out.line("br ", Condition.typed(), ", label %body", N, ", label %after", N);
    Out.label(concat("body", N));
  }

  LLVMValue openLoop(const LLVMValue &Begin, const LLVMValue &End,
                     const LLVMValue &Step) {
    std::size_t N = NextBlock++;
    continueAt(concat("before", N));
    continueAt(concat("test", N));
    LLVMValue Counter{Begin.Of,
                      Out.assign("phi ", LLVMWriter::printType(Begin.Of), " [",
                                 Begin.Name, ", %before", N, "], [%next", N,
                                 ", %step", N, "]")};
    OpenBlocks.push_back({N, concat("%next", N, " = add nsw ", Counter.typed(),
                                    ", ", Step.Name)});
    enterBlockIf(Out.binary("icmp slt", Counter, End));
    return Counter;
  }

  void leaveLoopIf(const LLVMValue &Condition) {
    auto Loop = OpenBlocks.rbegin();
    while (Loop->Advance.empty())
      ++Loop;
    std::string Stay = concat("stay", NextBlock++);
    Out.line("br ", Condition.typed(), ", label %after", Loop->Number,
             ", label %", Stay);
    Out.label(Stay);
  }

  void closeBlock() {
    auto [N, Advance] = std::move(OpenBlocks.back());
    OpenBlocks.pop_back();
    if (Advance.empty())
      return continueAt(concat("after", N));
    continueAt(concat("step", N));
    Out.line(Advance);
    Out.line("br label %test", N);
    Out.label(concat("after", N));
  }

  const Function &Kernel;
  const CodeTarget &Target;
  LLVMWriter Out;
  /// For a variable, the name is that of its address.
  std::vector<LLVMValue> Values;
  std::vector<std::string> Words;
  std::vector<std::string> Memories;
  LLVMValue GroupId;
  std::vector<Block> OpenBlocks;
  std::size_t NextBlock = 0;
};

} // namespace

std::string printLLVM(const Function &Kernel, const CodeTarget &Target) {
  return LLVMPrinter(Kernel, Target).run();
}

} // namespace streamexecutor::detail::ir
