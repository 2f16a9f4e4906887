#pragma once

// Stages in shared memory, which are filled in turn from global memory while the earlier ones are in use.

#include "engine/inference/cuda/device/numbers.hpp"

namespace beambench::inference::device {

/// Turn n uses the stage n % Stages. All the threads of a block call each function, in the same order.
template <int Stages, int StageBytes, int Warps>
class Ring {
public:
    /// The memory has the stages, and then two barriers of 8 bytes for each.
    __device__ explicit Ring(char* memory) : memory_(memory), start_(sharedAddress(memory)) {
        if (threadIdx.x < Stages) {
            initialize(full(threadIdx.x), kHasCopyEngine ? 1 : Warps * kLanes);
            initialize(empty(threadIdx.x), Warps);
#if __CUDA_ARCH__ >= 900
            asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
        }
        __syncthreads();
    }

    /// Begins to copy a turn's bytes, which are in `Pieces` pieces that lie `step` bytes apart.
    template <int Pieces>
    __device__ void fill(unsigned turn, const char* from, Size step) const {
        constexpr int kBytes = StageBytes / Pieces;
        if (!kHasCopyEngine || threadIdx.x == 0) {
            if (turn >= Stages) {
                await(empty(turn), turn - Stages);
            }
#if __CUDA_ARCH__ >= 900
            asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(full(turn)),
                         "n"(StageBytes)
                         : "memory");
#pragma unroll
            for (int piece = 0; piece < Pieces; ++piece) {
                asm volatile(
                    "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
                        "r"(start_ + offsetOf(turn) + (piece * kBytes)),
                    "l"(from + (piece * step)), "n"(kBytes), "r"(full(turn))
                    : "memory");
            }
#else
            for (int at = static_cast<int>(threadIdx.x) * kPiece; at < StageBytes; at += Warps * kLanes * kPiece) {
                fetch(memory_ + offsetOf(turn) + at, from + (at / kBytes * step) + (at % kBytes));
            }
            asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(full(turn)) : "memory");
#endif
        }
        __syncwarp();
    }

    /// Waits for a turn's bytes.
    __device__ const char* take(unsigned turn) const {
        await(full(turn), turn);
        __syncwarp();
        return memory_ + offsetOf(turn);
    }

    /// Says that this warp has finished with a turn's bytes.
    __device__ void release(unsigned turn) const {
        __syncwarp();
        if (lane() == 0) {
            asm volatile("{ .reg .b64 state; mbarrier.arrive.shared.b64 state, [%0]; }" ::"r"(empty(turn))
                         : "memory");
        }
    }

private:
#if __CUDA_ARCH__ >= 900
    static constexpr bool kHasCopyEngine = true;
#else
    static constexpr bool kHasCopyEngine = false;
#endif

    __device__ static unsigned offsetOf(unsigned turn) { return turn % Stages * StageBytes; }
    __device__ unsigned full(unsigned turn) const { return start_ + (Stages * StageBytes) + (turn % Stages * 16); }
    __device__ unsigned empty(unsigned turn) const { return full(turn) + 8; }

    __device__ static void initialize(unsigned barrier, unsigned arrivals) {
        asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
    }

    __device__ static void await(unsigned barrier, unsigned turn) {
        unsigned done = 0;
        while (done == 0) {
            asm volatile(
                "{ .reg .pred done; mbarrier."
#if __CUDA_ARCH__ >= 900
                "try_wait"
#else
                "test_wait"
#endif
                ".parity.shared.b64 done, [%1], %2; selp.u32 %0, 1, 0, done; }"
                : "=r"(done)
                : "r"(barrier), "r"(turn / Stages % 2)
                : "memory");
        }
    }

    char* memory_;
    unsigned start_;
};

}  // namespace beambench::inference::device
