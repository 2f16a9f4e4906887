#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace beambench::emulator {

struct Fault {
    enum class Kind : std::uint8_t {
        BadCrc,        ///< a bit of a board's data flips on the way
        MissingBoard,  ///< a board is left out of the event
        BadChecksum,   ///< a board finds that its first channel's data were damaged
        WrongTrigger,  ///< a board has another trigger number than the crate
        SkipTrigger,   ///< the trigger is counted, and no event follows
        Garbage,       ///< bytes that belong to no event come before the event
        Stall,         ///< the link pauses in mid-event
        DropLink,      ///< the link closes in mid-event
    };

    Kind kind = Kind::BadCrc;
    std::uint64_t fill = 0;  ///< the muon fill or front-panel readout that it hits, numbered from 0
    double argument = 0;     ///< a slot, bytes of garbage, or seconds of stall

    [[nodiscard]] bool hitsBoard() const { return kind <= Kind::WrongTrigger; }
    [[nodiscard]] bool hitsLink() const { return kind >= Kind::Stall; }

    /// Reads "kind@fill" or "kind@fill:argument". Throws InputError.
    static Fault parse(std::string_view text);
};

/// The argument of the first fault of a kind.
[[nodiscard]] std::optional<double> findFault(std::span<const Fault> faults, Fault::Kind kind);
[[nodiscard]] bool hasFault(std::span<const Fault> faults, Fault::Kind kind, unsigned slot);

}  // namespace beambench::emulator
