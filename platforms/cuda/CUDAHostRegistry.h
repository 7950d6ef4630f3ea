/// \file
/// Host registrations that may repeat and overlap, which the driver's may not.

#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <mutex>

#include "cuda/CUDAContext.h"

namespace streamexecutor::detail {

/// Covers each registration with disjoint segments, each page-locked for all
/// devices until the last registration that touches it ends. Segments are not
/// rounded to pages: the driver would then refuse copies of their neighbours.
/// Thread-safe.
class CUDAHostRegistry {
public:
  Error add(CUDAContext &Context, CUdeviceptr Start, std::size_t ByteCount);
  void remove(CUdeviceptr Start, std::size_t ByteCount);

  /// How much of a range the driver can copy at once: it refuses a copy that
  /// leaves the segment that it starts in.
  std::size_t getUnbrokenBytes(CUdeviceptr Start, std::size_t ByteCount);

private:
  struct Segment {
    CUdeviceptr End;
    /// Null if someone else has locked the memory.
    CUDAContext *Locker;
    std::size_t Users;
  };
  using SegmentMap = std::map<CUdeviceptr, Segment>;

  /// Makes a segment from the start of a range that none covers yet.
  static Expected<Segment> lockPages(CUDAContext &Context, CUdeviceptr Start,
                                     CUdeviceptr End);
  SegmentMap::iterator findFirstEndingAfter(CUdeviceptr Address);
  /// Returns the number of segments that the range touched.
  std::size_t dropUser(CUdeviceptr Start, CUdeviceptr End);

  std::mutex Lock;
  SegmentMap Segments;
  /// Registrations of several segments. Without any, copies need no lock.
  std::atomic<std::size_t> BrokenCount = 0;
};

} // namespace streamexecutor::detail
