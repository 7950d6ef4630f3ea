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
  Code.PTXArchitecture = Packed.front().Architecture;
  if (Asked.Dialect == Language::OpenCL) {
    Code.PTX = std::move(Packed.front().Bytes);
    Packed.clear();
  }
  if (!Build->Tools || Build->Architectures.empty())
    return Code;

  std::vector<CUDAImage> Cubins;
  for (int Architecture : Build->Architectures)
    if (llvm::Error E =
            Build->Tools
                ->assemble(Build->getTextFor(Architecture), Architecture)
                .moveInto(Cubins.emplace_back()))
      return E;
  if (llvm::Error E =
          Build->Tools->makeFatbin(Cubins, Packed).moveInto(Code.Fatbin))
    return E;
  return Code;
}

} // namespace streamexecutor::kernelc
