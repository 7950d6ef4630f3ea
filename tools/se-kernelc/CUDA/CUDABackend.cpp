#include "CUDABackend.h"

#include "CUDA/PTXBuild.h"

namespace streamexecutor::kernelc {

llvm::Expected<CUDACode> compileForCUDA(const Options &Asked,
                                        const Program &Source) {
  llvm::Expected<PTXBuild> Build = PTXBuild::create(Asked, Source);
  if (!Build)
    return Build.takeError();
  CUDACode Code;
  Code.WhyNot = Build->WhyNot;
  Code.Symbols = Build->Symbols;
  Code.Dependencies = Build->Dependencies;
  if (!Code.WhyNot.empty())
    return Code;

  // OpenCL C's PTX stays outside the fatbin, where a driver older than the
  // toolkit can read it.
  std::vector<CUDAImage> Packed = Build->Texts;
  Code.PTXArchitecture = Packed.front().Target.Number;
  if (Asked.Dialect == Language::OpenCL) {
    Code.PTX = std::move(Packed.front().Bytes);
    Packed.clear();
  }
  std::erase_if(Packed,
                [](const CUDAImage &Text) { return !Text.Target.WantsPTX; });
  if (!Build->Tools)
    return Code;

  std::vector<CUDAImage> Cubins;
  for (const Architecture &Target : Build->Architectures)
    if (Target.WantsMachineCode)
      if (llvm::Error E =
              Build->Tools->assemble(Build->getTextFor(Target), Target)
                  .moveInto(Cubins.emplace_back()))
        return E;
  if (Cubins.empty() && Packed.empty())
    return Code;
  if (llvm::Error E =
          Build->Tools->makeFatbin(Cubins, Packed).moveInto(Code.Fatbin))
    return E;
  return Code;
}

} // namespace streamexecutor::kernelc
