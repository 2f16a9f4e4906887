#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace beambench::emulator {

struct Fault {
    enum class Kind : std::uint8_t {
        // These hit one fill.
        BadCrc,        ///< a bit of a board's data flips on the way
        MissingBoard,  ///< a board is left out of the event
        BadChecksum,   ///< a board finds that its first channel's data were damaged
        WrongTrigger,  ///< a board has another trigger number than the crate
        SkipTrigger,   ///< the trigger is counted, and no event follows
        Garbage,       ///< bytes that belong to no event come before the event
        Stall,         ///< the link pauses in mid-event
        DropLink,      ///< the link closes in mid-event
        // These last until they are mended.
        NoTtc,          ///< the AMC13's TTC cage has a loop-back fibre, and not the timing system's
        NoFibre,        ///< the TTC cage has no fibre at all
        Unlocked,       ///< a board's clock synthesizer does not lock
        LatchedError,   ///< a board latches an error, and again after each reset
        LinkDown,       ///< the 10 Gbit Ethernet port receives no light
        EarlyTriggers,  ///< the timing system sends triggers while the crate is being set up
    };

    Kind kind = Kind::BadCrc;
    /// The muon fill or front-panel readout that it hits, numbered from 0. A lasting fault starts there, and with
    /// 0 at power-up.
    std::uint64_t fill = 0;
    double argument = 0;  ///< a slot, bytes of garbage, or seconds of stall

    [[nodiscard]] bool hitsBoard() const {
        return kind <= Kind::WrongTrigger || kind == Kind::Unlocked || kind == Kind::LatchedError;
    }
    /// Whether a file of events can show it.
    [[nodiscard]] bool showsInData() const { return kind < Kind::Stall; }
    [[nodiscard]] bool lasts() const { return kind >= Kind::NoTtc; }

    /// Reads "kind@fill" or "kind@fill:argument". A lasting fault needs no "@fill". Throws InputError.
    static Fault parse(std::string_view text);
    /// Reads "kind" or "kind:argument", for a fault that is to happen now. Throws InputError.
    static Fault parseWithoutFill(std::string_view text);
};

/// The argument of the first fault of a kind.
[[nodiscard]] std::optional<double> findFault(std::span<const Fault> faults, Fault::Kind kind);
[[nodiscard]] bool hasFault(std::span<const Fault> faults, Fault::Kind kind, unsigned slot);

}  // namespace beambench::emulator
