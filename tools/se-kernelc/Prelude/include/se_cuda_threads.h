/// \file
/// How CUDA's threads work together: barriers, fences, warps and atomics.

#pragma once
#pragma clang system_header

// Clang itself has __syncthreads.
__SE_DEVICE int __syncthreads_count(int Vote) { return __nvvm_bar0_popc(Vote); }
__SE_DEVICE int __syncthreads_and(int Vote) { return __nvvm_bar0_and(Vote); }
__SE_DEVICE int __syncthreads_or(int Vote) { return __nvvm_bar0_or(Vote); }
__SE_DEVICE void __syncwarp(unsigned Mask = ~0U) { __nvvm_bar_warp_sync(Mask); }
__SE_DEVICE void __threadfence_block() { __nvvm_membar_cta(); }
__SE_DEVICE void __threadfence() { __nvvm_membar_gl(); }
__SE_DEVICE void __threadfence_system() { __nvvm_membar_sys(); }

// Votes.

__SE_DEVICE unsigned __activemask() { return __nvvm_activemask(); }
#define __SE_VOTE(Result, Name)                                                \
  __SE_DEVICE Result __##Name##_sync(unsigned Mask, int Vote) {                \
    return __nvvm_vote_##Name##_sync(Mask, Vote);                              \
  }
__SE_VOTE(int, all)
__SE_VOTE(int, any)
__SE_VOTE(int, uni)
__SE_VOTE(unsigned, ballot)

// Shuffles and matches.

/// Hands each 32-bit word of a value to `Move`.
template <typename T, typename Mover>
__SE_DEVICE T __se_move_words(T Value, Mover Move) {
  int Words[2] = {};
  __builtin_memcpy(Words, &Value, sizeof(T));
  Words[0] = Move(Words[0]);
  if constexpr (sizeof(T) > 4)
    Words[1] = Move(Words[1]);
  __builtin_memcpy(&Value, Words, sizeof(T));
  return Value;
}

#define __SE_SHUFFLE(T, Name, Mode, LaneType, LastLane)                        \
  __SE_DEVICE T Name(unsigned Mask, T Value, LaneType Lane, int Width = 32) {  \
    return __se_move_words(                                                    \
        Value, [=](int Word) __attribute__((always_inline)) {                  \
          return __nvvm_shfl_sync_##Mode##_i32(Mask, Word, Lane,               \
                                               (32 - Width) << 8 | LastLane);  \
        });                                                                    \
  }
#define __SE_SHUFFLES(T)                                                       \
  __SE_SHUFFLE(T, __shfl_sync, idx, int, 31)                                   \
  __SE_SHUFFLE(T, __shfl_up_sync, up, unsigned, 0)                             \
  __SE_SHUFFLE(T, __shfl_down_sync, down, unsigned, 31)                        \
  __SE_SHUFFLE(T, __shfl_xor_sync, bfly, int, 31)

#define __SE_WARP_FUNCTIONS(T, Bits)                                           \
  __SE_SHUFFLES(T)                                                             \
  __SE_DEVICE unsigned __match_any_sync(unsigned Mask, T Value) {              \
    return __nvvm_match_any_sync_i##Bits(                                      \
        Mask, __builtin_bit_cast(__INT##Bits##_TYPE__, Value));                \
  }                                                                            \
  __SE_DEVICE unsigned __match_all_sync(unsigned Mask, T Value,                \
                                        int *AreSame) {                        \
    unsigned Same = __match_any_sync(Mask, Value);                             \
    *AreSame = Same == __ballot_sync(Mask, 1);                                 \
    return *AreSame ? Same : 0;                                                \
  }
__SE_WARP_FUNCTIONS(int, 32)
__SE_WARP_FUNCTIONS(unsigned, 32)
__SE_WARP_FUNCTIONS(float, 32)
__SE_WARP_FUNCTIONS(long, 64)
__SE_WARP_FUNCTIONS(unsigned long, 64)
__SE_WARP_FUNCTIONS(long long, 64)
__SE_WARP_FUNCTIONS(unsigned long long, 64)
__SE_WARP_FUNCTIONS(double, 64)

#define __SE_WARP_REDUCTION(T, Name, Combined)                                 \
  __SE_DEVICE T __reduce_##Name##_sync(unsigned Mask, T Value) {               \
    unsigned Left = __ballot_sync(Mask, 1);                                    \
    T A = __shfl_sync(Mask, Value, __builtin_ctz(Left));                       \
    while (Left &= Left - 1) {                                                 \
      T B = __shfl_sync(Mask, Value, __builtin_ctz(Left));                     \
      A = Combined;                                                            \
    }                                                                          \
    return A;                                                                  \
  }
__SE_WARP_REDUCTION(int, add, (unsigned)A + B)
__SE_WARP_REDUCTION(int, min, A < B ? A : B)
__SE_WARP_REDUCTION(int, max, A < B ? B : A)
__SE_WARP_REDUCTION(unsigned, add, A + B)
__SE_WARP_REDUCTION(unsigned, min, A < B ? A : B)
__SE_WARP_REDUCTION(unsigned, max, A < B ? B : A)
__SE_WARP_REDUCTION(unsigned, and, (A & B))
__SE_WARP_REDUCTION(unsigned, or, A | B)
__SE_WARP_REDUCTION(unsigned, xor, A ^ B)

// Atomics. Every scope is the widest.

/// Replaces a value with `Update` of it, and returns the old one.
template <typename T, typename Updater>
__SE_DEVICE T __se_update(T *Address, Updater Update) {
  T Old, New;
  __atomic_load(Address, &Old, __ATOMIC_RELAXED);
  do
    New = Update(Old);
  while (!__atomic_compare_exchange(Address, &Old, &New, true, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED));
  return Old;
}

#define __SE_ATOMIC(T, Name, Result)                                           \
  __SE_DEVICE T Name(T *Address, T Value) { return Result; }                   \
  __SE_DEVICE T Name##_block(T *Address, T Value) {                            \
    return Name(Address, Value);                                               \
  }                                                                            \
  __SE_DEVICE T Name##_system(T *Address, T Value) {                           \
    return Name(Address, Value);                                               \
  }
#define __SE_FETCH(T, Name, Builtin)                                           \
  __SE_ATOMIC(T, Name, __atomic_##Builtin(Address, Value, __ATOMIC_RELAXED))
#define __SE_SWAP_IF_EQUAL(T, Name)                                            \
  __SE_DEVICE T Name(T *Address, T Old, T New) {                               \
    __atomic_compare_exchange_n(Address, &Old, New, false, __ATOMIC_RELAXED,   \
                                __ATOMIC_RELAXED);                             \
    return Old;                                                                \
  }
#define __SE_ORDER_AND_BIT_ATOMICS(T)                                          \
  __SE_FETCH(T, atomicMin, fetch_min)                                          \
  __SE_FETCH(T, atomicMax, fetch_max)                                          \
  __SE_FETCH(T, atomicAnd, fetch_and)                                          \
  __SE_FETCH(T, atomicOr, fetch_or)                                            \
  __SE_FETCH(T, atomicXor, fetch_xor)
#define __SE_INTEGER_ATOMICS(T)                                                \
  __SE_ORDER_AND_BIT_ATOMICS(T)                                                \
  __SE_FETCH(T, atomicAdd, fetch_add)                                          \
  __SE_FETCH(T, atomicExch, exchange_n)                                        \
  __SE_SWAP_IF_EQUAL(T, atomicCAS)                                             \
  __SE_SWAP_IF_EQUAL(T, atomicCAS_block)                                       \
  __SE_SWAP_IF_EQUAL(T, atomicCAS_system)

// Exactly CUDA's overloads, since programs define the ones that it lacks.
__SE_INTEGER_ATOMICS(int)
__SE_INTEGER_ATOMICS(unsigned)
__SE_INTEGER_ATOMICS(unsigned long long)
__SE_ORDER_AND_BIT_ATOMICS(long long)
__SE_SWAP_IF_EQUAL(unsigned short, atomicCAS)
__SE_FETCH(int, atomicSub, fetch_sub)
__SE_FETCH(unsigned, atomicSub, fetch_sub)
__SE_FETCH(float, atomicAdd, fetch_add)
__SE_FETCH(double, atomicAdd, fetch_add)
__SE_ATOMIC(float, atomicExch,
            __int_as_float(atomicExch((int *)Address, __float_as_int(Value))))
__SE_ATOMIC(unsigned, atomicInc, __se_update(Address, [=](unsigned Old) {
              return Old >= Value ? 0 : Old + 1;
            }))
__SE_ATOMIC(unsigned, atomicDec, __se_update(Address, [=](unsigned Old) {
              return Old == 0 || Old > Value ? Value : Old - 1;
            }))
