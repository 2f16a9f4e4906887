#pragma once

// The cascade has no framing, so a stage that writes one beat more or less than the next reads hangs the pipeline.
// Stages therefore never touch it. Each declares its Ports, keepsContract checks that they meet, and the loops
// here move whole tokens without a condition.

#include <array>
#include <type_traits>

#include "boards/vck190/kernels/tile.hpp"

namespace beambench::vck190 {

/// Stands for the packet stream at either end of the pipeline.
struct Packet {};

template <class InputToken, class OutputToken, unsigned TokensForAPoint>
struct Ports {
    using Input = InputToken;
    using Output = OutputToken;
    static constexpr unsigned kTokens = TokensForAPoint;
};

template <class From, class To, class... Rest>
constexpr bool stagesMeet() {
    static_assert(!std::is_same_v<typename From::Output, Packet>,
                  "cascade contract: only the last stage sends a packet");
    static_assert(std::is_same_v<typename From::Output, typename To::Input>,
                  "cascade contract: a stage must read the token that the one before it writes");
    static_assert(From::kTokens == To::kTokens, "cascade contract: all stages must loop as often for a point");
    static_assert(sizeof(typename From::Output) % sizeof(Vector) == 0,
                  "cascade contract: a token must be whole beats");
    if constexpr (sizeof...(Rest) == 0) {
        static_assert(std::is_same_v<typename To::Output, Packet>,
                      "cascade contract: nothing reads the last stage's tokens");
        return true;
    } else {
        return stagesMeet<To, Rest...>();
    }
}

template <class First, class... Rest>
constexpr bool keepsContract() {
    static_assert(std::is_same_v<typename First::Input, Packet>,
                  "cascade contract: nothing writes the first stage's tokens");
    return stagesMeet<First, Rest...>();
}

template <class Token>
Token readToken(CascadeIn* in) {
    std::array<Vector, sizeof(Token) / sizeof(Vector)> beats;
    for (Vector& beat : beats) {
        beat = readBeat(in);
    }
    return sameBits<Token>(beats);
}

template <class Token>
void writeToken(CascadeOut* out, const Token& token) {
    for (const Vector& beat : sameBits<std::array<Vector, sizeof(Token) / sizeof(Vector)>>(token)) {
        writeBeat(out, beat);
    }
}

template <class Stage>
void runFirst(PacketIn* in, CascadeOut* out) {
    const Stage stage(in);
    for (unsigned token = 0; token < Stage::kTokens; ++token) {
        writeToken<typename Stage::Output>(out, stage.make(token));
    }
}

template <class Stage>
void runMiddle(CascadeIn* in, CascadeOut* out) {
    for (unsigned token = 0; token < Stage::kTokens; ++token) {
        writeToken<typename Stage::Output>(out, Stage::pass(readToken<typename Stage::Input>(in)));
    }
}

template <class Stage>
void runLast(CascadeIn* in, PacketOut* out) {
    Stage stage;
    for (unsigned token = 0; token < Stage::kTokens; ++token) {
        stage.take(readToken<typename Stage::Input>(in));
    }
    stage.send(out);
}

}  // namespace beambench::vck190
