#include "Support/CopyBox.h"

#include <algorithm>
#include <cstring>

#include "Support/ThreadPool.h"

namespace streamexecutor::detail {

void copyBox(PitchedPointer From, PitchedPointer To, std::size_t RowBytes,
             std::size_t Rows, std::size_t Planes) {
  constexpr std::size_t BytesPerThread = std::size_t{4} << 20;
  std::size_t Total = RowBytes * Rows * Planes;
  parallelFor(
      Total, Total / BytesPerThread, [&](std::size_t Begin, std::size_t End) {
        while (Begin < End) {
          std::size_t X = Begin % RowBytes;
          std::size_t Y = Begin / RowBytes % Rows;
          std::size_t Z = Begin / RowBytes / Rows;
          auto Locate = [&](PitchedPointer Box) {
            return Box.Start + X + (Y * Box.RowPitch) + (Z * Box.PlanePitch);
          };
          std::size_t Run = std::min(RowBytes - X, End - Begin);
          std::memcpy(Locate(To), Locate(From), Run);
          Begin += Run;
        }
      });
}

} // namespace streamexecutor::detail
